cmake_minimum_required(VERSION 4.4)
project(restride VERSION 0.1.0 DESCRIPTION "Moves tensors at memory speed" LANGUAGES CXX)

if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "restride needs GCC 16 or Clang 22, but ${CMAKE_CXX_COMPILER} is version "
                      "${CMAKE_CXX_COMPILER_VERSION}; set CXX to choose another compiler")
endif()

option(RESTRIDE_BUILD_TESTS "Build the C++ tests and examples" OFF)
option(RESTRIDE_BUILD_BENCHMARKS "Build the C++ benchmarks" OFF)
option(RESTRIDE_BUILD_PYTHON "Build the Python extension" OFF)
option(RESTRIDE_INSTALL "Install the library, its headers and its package files" ${PROJECT_IS_TOP_LEVEL})
option(RESTRIDE_PRECOMPILE "Precompile headers for the library, which ccache then cannot share" OFF)
option(RESTRIDE_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# For the project's own targets, not for its dependencies.
function(restride_enable_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow)
  set_property(TARGET ${target} PROPERTY COMPILE_WARNING_AS_ERROR ${RESTRIDE_WERROR})
endfunction()

# For a target of many files, most of whose time would go into these headers and any others that are named.
function(restride_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <cmath> <functional> <map> <memory> <mutex> <numeric>
    <optional> <span> <sstream> <string> <unordered_map> <vector> ${ARGN})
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
include(cmake/Sanitizers.cmake)
add_subdirectory(src)
if(restride_can_fuzz)
  restride_instrument_for_fuzzing(restride)
endif()
include(cmake/Linking.cmake)
if(RESTRIDE_INSTALL)
  include(cmake/Install.cmake)
endif()

if(RESTRIDE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(RESTRIDE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/fuzz)
  add_subdirectory(examples)
endif()
if(RESTRIDE_BUILD_BENCHMARKS)
  add_subdirectory(bench/cpp)
endif()
