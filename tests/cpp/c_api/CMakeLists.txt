add_executable(restride_c_api_tests operations_test.cc planner_test.cc plans_test.cc)
# The support library has an `operator new` that throws, where that of AddressSanitizer would abort.
target_link_libraries(restride_c_api_tests PRIVATE restride_test_support GTest::gmock GTest::gtest_main)
target_compile_options(restride_c_api_tests PRIVATE -O0)
restride_enable_warnings(restride_c_api_tests)
gtest_discover_tests(restride_c_api_tests DISCOVERY_MODE PRE_TEST)
