# The host's half and the emulator are always built, so that their tests need no CUDA toolkit.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
target_sources(restride PRIVATE ${sources})

set(RESTRIDE_CUDA AUTO CACHE STRING "Build the CUDA kernels: ON, OFF, or AUTO for wherever nvcc works")
set_property(CACHE RESTRIDE_CUDA PROPERTY STRINGS AUTO ON OFF)
if(NOT RESTRIDE_CUDA)
  return()
endif()

set(oldest_cuda 12.1) # which raised the limit on a kernel's arguments
if(RESTRIDE_CUDA STREQUAL "AUTO")
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "restride: no working nvcc, so no CUDA kernels; CUDAHOSTCXX can name a compiler that it accepts")
    return()
  endif()
endif()
enable_language(CUDA)
if(RESTRIDE_CUDA STREQUAL "AUTO" AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS oldest_cuda)
  message(STATUS "restride: nvcc is older than ${oldest_cuda}, so no CUDA kernels")
  return()
endif()
find_package(CUDAToolkit ${oldest_cuda} REQUIRED)

add_library(restride_cuda_kernels OBJECT kernel/entry.cu)
# C++20 is the newest that nvcc knows.
set_target_properties(restride_cuda_kernels PROPERTIES
  CUDA_ARCHITECTURES "80-real;90" CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden)
target_include_directories(restride_cuda_kernels PRIVATE ..)
# Registers that spill or an array in local memory would cost bandwidth without failing any test.
target_compile_options(restride_cuda_kernels PRIVATE -Xptxas=-warn-spills,-warn-lmem-usage
  $<$<BOOL:${RESTRIDE_WERROR}>:-Werror=all-warnings>)
# A parent project's --use_fast_math would otherwise make casts flush subnormal numbers.
target_compile_options(restride_cuda_kernels PRIVATE --ftz=false)
target_sources(restride PRIVATE $<TARGET_OBJECTS:restride_cuda_kernels>)

list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE cuda_includes)
set_source_files_properties(runtime_driver.cc TARGET_DIRECTORY restride PROPERTIES
  COMPILE_OPTIONS "-DRESTRIDE_HAS_CUDA;${cuda_includes}")
# The static runtime looks for a driver only when it is first called.
get_target_property(cuda_runtime CUDA::cudart_static IMPORTED_LOCATION)
target_link_libraries(restride PRIVATE ${cuda_runtime} ${CMAKE_DL_LIBS} rt)
