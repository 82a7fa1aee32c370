add_executable(restride_stress_tests ../main.cc aliasing_test.cc calls.cc crowd_test.cc proportion_test.cc
  shortage_test.cc)
target_link_libraries(restride_stress_tests PRIVATE restride_test_support)
target_compile_options(restride_stress_tests PRIVATE -O0)
restride_enable_warnings(restride_stress_tests)
restride_precompile(restride_stress_tests <gtest/gtest.h>)
gtest_discover_tests(restride_stress_tests DISCOVERY_MODE PRE_TEST)
