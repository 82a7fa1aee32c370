add_executable(restride_packing_bench main.cc ${PROJECT_SOURCE_DIR}/tests/cpp/packing/instances.cc)
target_include_directories(restride_packing_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests/cpp)
target_link_libraries(restride_packing_bench PRIVATE restride::restride)
restride_enable_warnings(restride_packing_bench)
