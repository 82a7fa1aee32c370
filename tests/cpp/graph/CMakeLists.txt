file(GLOB tests CONFIGURE_DEPENDS *_test.cc)
add_executable(restride_graph_tests ../main.cc network.cc random_graph.cc ${tests})
target_link_libraries(restride_graph_tests PRIVATE restride_test_support)
target_compile_options(restride_graph_tests PRIVATE -O0)
restride_enable_warnings(restride_graph_tests)
restride_precompile(restride_graph_tests <gtest/gtest.h>)

gtest_discover_tests(restride_graph_tests DISCOVERY_MODE PRE_TEST)
