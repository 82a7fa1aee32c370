cmake_minimum_required(VERSION 3.22)
project(restride VERSION 0.1.0 DESCRIPTION "Moves tensors at memory speed" LANGUAGES CXX)

option(RESTRIDE_BUILD_TESTS "Build the C++ tests and examples" OFF)
option(RESTRIDE_BUILD_BENCHMARKS "Build the C++ benchmarks" OFF)
option(RESTRIDE_BUILD_PYTHON "Build the Python extension" OFF)
option(RESTRIDE_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# For the project's own targets, not for its dependencies.
function(restride_enable_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow $<$<BOOL:${RESTRIDE_WERROR}>:-Werror>)
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt.
function(restride_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

include(cmake/Highway.cmake)
add_subdirectory(src)

if(RESTRIDE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(RESTRIDE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(examples)
endif()
if(RESTRIDE_BUILD_BENCHMARKS)
  add_subdirectory(bench/cpp)
endif()
