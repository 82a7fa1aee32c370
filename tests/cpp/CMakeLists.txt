find_package(GTest REQUIRED)
include(GoogleTest)

add_library(restride_test_support OBJECT
  reference/layout.cpp
  reference/numbers.cpp
  reference/ops.cpp
  support/check.cpp
  support/crash_note.cpp
  support/memory.cpp
  support/random_chain.cpp
  support/random_tensor.cpp
  support/text.cpp
  support/twin.cpp
)
target_include_directories(restride_test_support PUBLIC .)
target_link_libraries(restride_test_support PUBLIC restride::restride GTest::gtest)
restride_enable_warnings(restride_test_support)

add_executable(restride_tests
  main.cpp
  random_chain_test.cpp
)
target_link_libraries(restride_tests PRIVATE restride_test_support)
restride_enable_warnings(restride_tests)

# The time of a test goes into the reference and the library, so its own body need not be optimised.
target_compile_options(restride_test_support PRIVATE -O2)
target_compile_options(restride_tests PRIVATE -O0)

gtest_discover_tests(restride_tests DISCOVERY_MODE PRE_TEST)
