# These tests reach behind the public API.
if(BUILD_SHARED_LIBS)
  return()
endif()

# The CPU's suites run again here, linked to a `matches_reference` that plans for CUDA.
set(own_sources
  check.cc checked_machine_test.cc device_memory.cc errors_test.cc huge_test.cc launch_test.cc lifetime_test.cc
  main.cc stream_test.cc)
add_executable(restride_cuda_tests ${own_sources}
  ../cast_test.cc ../conformance_test.cc ../kernel_test.cc ../random_chain_test.cc
  "$<FILTER:$<TARGET_OBJECTS:restride_test_support>,EXCLUDE,/(check|allocations)\\.cc>")
target_include_directories(restride_cuda_tests PRIVATE $<TARGET_PROPERTY:restride_test_support,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(restride_cuda_tests PRIVATE restride::restride GTest::gtest GTest::gmock)
restride_enable_warnings(restride_cuda_tests)
restride_precompile(restride_cuda_tests <gmock/gmock.h>)
target_compile_options(restride_cuda_tests PRIVATE -O0)
set_source_files_properties(${own_sources} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)
set_source_files_properties(huge_test.cc PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
get_source_file_property(cuda_options ${PROJECT_SOURCE_DIR}/src/cuda/runtime_driver.cc TARGET_DIRECTORY restride
  COMPILE_OPTIONS)
if(cuda_options)
  set_source_files_properties(device_memory.cc stream_test.cc PROPERTIES COMPILE_OPTIONS "${cuda_options}")
endif()

# Off by default, since another nvcc may use instructions that the translator does not know.
option(RESTRIDE_TEST_PTX "Make the emulator run the PTX from nvcc, instead of the kernel's source" OFF)
if(RESTRIDE_TEST_PTX)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(kernel ${PROJECT_SOURCE_DIR}/src/cuda/kernel)
  file(GLOB kernel_files ${kernel}/*)
  add_custom_command(OUTPUT kernel_ptx.cc DEPENDS ${kernel_files} ptx/translate.py
    COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -arch=sm_90 -I${PROJECT_SOURCE_DIR}/src -ptx ${kernel}/entry.cu -o kernel.ptx
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/ptx/translate.py kernel.ptx kernel_ptx.cc)
  target_sources(restride_cuda_tests PRIVATE kernel_ptx.cc)
  set_source_files_properties(kernel_ptx.cc PROPERTIES COMPILE_OPTIONS "-O1;-fwrapv;-w" SKIP_PRECOMPILE_HEADERS ON
    INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/src;${CMAKE_CURRENT_SOURCE_DIR}")
  set_source_files_properties(main.cc PROPERTIES COMPILE_DEFINITIONS RESTRIDE_TEST_PTX)
endif()

gtest_discover_tests(restride_cuda_tests TEST_PREFIX CudaEmulated. DISCOVERY_MODE PRE_TEST
  TEST_FILTER -RandomChains.SharedBetweenThreads)
# The emulator takes long over tensors of megabytes.
add_test(NAME CudaEmulated.RandomChains.Large COMMAND restride_cuda_tests --gtest_filter=RandomChains.SharedBetweenThreads)
set_tests_properties(CudaEmulated.RandomChains.Large PROPERTIES ENVIRONMENT RESTRIDE_TEST_CHAINS=20)
add_test(NAME CudaOnGpu COMMAND restride_cuda_tests --on-gpu)
set_tests_properties(CudaOnGpu PROPERTIES SKIP_RETURN_CODE 77)
