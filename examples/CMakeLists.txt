add_executable(restride_letterbox letterbox.cc)
target_link_libraries(restride_letterbox PRIVATE restride::restride)
restride_enable_warnings(restride_letterbox)
add_test(NAME examples.letterbox COMMAND restride_letterbox)

restride_add_subdirectories()
