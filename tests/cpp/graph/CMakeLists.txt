file(GLOB tests CONFIGURE_DEPENDS *_test.cc)
add_executable(restride_graph_tests ../main.cc network.cc random_graph.cc ${tests})
target_link_libraries(restride_graph_tests PRIVATE restride_test_support)
# For support/allocations.cc.
target_link_options(restride_graph_tests PRIVATE LINKER:--wrap=malloc,--wrap=aligned_alloc,--wrap=posix_memalign,--wrap=mmap)
target_compile_options(restride_graph_tests PRIVATE -O0)
restride_enable_warnings(restride_graph_tests)

gtest_discover_tests(restride_graph_tests DISCOVERY_MODE PRE_TEST)
