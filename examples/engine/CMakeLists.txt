add_executable(restride_engine layers.cc main.cc)
target_link_libraries(restride_engine PRIVATE restride::restride)
restride_enable_warnings(restride_engine)
add_test(NAME examples.engine COMMAND restride_engine)
