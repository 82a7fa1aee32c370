find_package(GTest REQUIRED)
include(GoogleTest)

# For a target of many files, most of whose time would go into the standard headers and that of the framework.
function(restride_precompile target framework)
  target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <functional> <numeric> <span> ${framework})
endfunction()

add_library(restride_test_support OBJECT
  reference/layout.cc
  reference/numbers.cc
  reference/ops.cc
  support/allocations.cc
  support/check.cc
  support/crash_note.cc
  support/memory.cc
  support/random_chain.cc
  support/random_tensor.cc
  support/stored_plans.cc
  support/text.cc
  support/twin.cc
)
target_include_directories(restride_test_support PUBLIC .)
target_link_libraries(restride_test_support PUBLIC restride::restride GTest::gtest)
# For support/allocations.cc.
target_link_options(restride_test_support INTERFACE
  LINKER:--wrap=malloc,--wrap=aligned_alloc,--wrap=posix_memalign,--wrap=mmap,--wrap=pthread_create)
restride_enable_warnings(restride_test_support)
restride_precompile(restride_test_support <gtest/gtest.h>)

add_executable(restride_tests
  buffer_test.cc
  cast_test.cc
  conformance_test.cc
  descriptor_test.cc
  eager_test.cc
  huge_test.cc
  kernel_test.cc
  known_faults_test.cc
  main.cc
  operation_errors_test.cc
  overlap_test.cc
  past_cache_test.cc
  plan_test.cc
  random_chain_test.cc
  scalar_test.cc
  support_test.cc
  threads_test.cc
)
target_link_libraries(restride_tests PRIVATE restride_test_support GTest::gmock)
restride_enable_warnings(restride_tests)
restride_precompile(restride_tests <gmock/gmock.h>)

# The time of a test goes into the reference and the library, so its own body need not be optimised.
target_compile_options(restride_test_support PRIVATE $<IF:$<BOOL:${RESTRIDE_SANITIZE}>,-O1,-O2>)
target_compile_options(restride_tests PRIVATE -O0)

gtest_discover_tests(restride_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS core)
# With no cache to speak of, small tensors take the paths of those that come from memory.
add_test(NAME FromMemory COMMAND restride_tests --gtest_filter=RandomChains.*:*Kernels.*:Cast*-*SharedBetweenThreads)
set_tests_properties(FromMemory PROPERTIES LABELS core
  ENVIRONMENT "RESTRIDE_CACHE_BYTES=0;RESTRIDE_TEST_CHAINS=$<IF:$<BOOL:${RESTRIDE_SANITIZE}>,300,1000>")
add_test(NAME FromMemory.Large COMMAND restride_tests --gtest_filter=RandomChains.SharedBetweenThreads)
set_tests_properties(FromMemory.Large PROPERTIES ENVIRONMENT "RESTRIDE_CACHE_BYTES=0;RESTRIDE_TEST_CHAINS=30")
# With a small one, some fit and some do not, and others only just.
add_test(NAME FromMemory.Mixed COMMAND restride_tests --gtest_filter=RandomChains.ReachingVectorKernels)
set_tests_properties(FromMemory.Mixed PROPERTIES ENVIRONMENT "RESTRIDE_CACHE_BYTES=40000;RESTRIDE_TEST_CHAINS=300")
if(RESTRIDE_SANITIZE)
  # In the place of the whole test, whose tensors of megabytes take a sanitizer too long.
  add_test(NAME RandomChains.Large COMMAND restride_tests --gtest_filter=RandomChains.SharedBetweenThreads)
  set_tests_properties(RandomChains.Large PROPERTIES ENVIRONMENT RESTRIDE_TEST_CHAINS=20)
endif()

restride_add_subdirectories()
