# Highway's headers: those of an installed package first, else a pinned download. Its library is not linked, so
# nothing that is built here needs Highway to run.
function(restride_use_highway target)
  target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  # Its own assertions would call into that library.
  target_compile_definitions(${target} PRIVATE HWY_IS_DEBUG_BUILD=0)
endfunction()

function(restride_import_highway folder)
  add_library(hwy::hwy INTERFACE IMPORTED)
  target_include_directories(hwy::hwy INTERFACE "${folder}")
endfunction()

if(TARGET hwy::hwy)
  return()
endif()
set(RESTRIDE_HIGHWAY_DIR "" CACHE PATH "A folder that holds hwy/highway.h, to use in the place of any other Highway")
if(RESTRIDE_HIGHWAY_DIR)
  if(NOT EXISTS "${RESTRIDE_HIGHWAY_DIR}/hwy/highway.h")
    message(FATAL_ERROR "RESTRIDE_HIGHWAY_DIR is ${RESTRIDE_HIGHWAY_DIR}, which has no hwy/highway.h")
  endif()
  restride_import_highway("${RESTRIDE_HIGHWAY_DIR}")
  return()
endif()
find_package(hwy 1.0.3 CONFIG QUIET)
if(hwy_FOUND)
  message(STATUS "Highway ${hwy_VERSION}: ${hwy_DIR}")
  return()
endif()

set(RESTRIDE_HIGHWAY_URL "https://github.com/google/highway/archive/refs/tags/1.4.0.tar.gz"
    CACHE STRING "Where to get Highway 1.4.0 if none is installed: set it to use a mirror or a file:// URL")

function(restride_download_highway)
  set(archive "${CMAKE_CURRENT_BINARY_DIR}/highway-1.4.0.tar.gz")
  # FetchContent would stop at a failed download with an error of its own, so it only unpacks.
  if(NOT EXISTS "${archive}")
    message(STATUS "Highway is not installed; downloading ${RESTRIDE_HIGHWAY_URL}")
    file(DOWNLOAD "${RESTRIDE_HIGHWAY_URL}" "${archive}.part" STATUS status TLS_VERIFY ON TIMEOUT 120)
    list(POP_FRONT status code)
    if(NOT code EQUAL 0)
      message(FATAL_ERROR
        "restride needs Highway 1.0.3 or later. None is installed, and the download failed: ${status}\n"
        "Install it and build again:\n"
        "  Debian, Ubuntu  sudo apt-get install libhwy-dev\n"
        "  Fedora          sudo dnf install highway-devel\n"
        "  conda           conda install -c conda-forge libhwy\n")
    endif()
    file(SHA256 "${archive}.part" hash)
    if(NOT hash STREQUAL "e72241ac9524bb653ae52ced768b508045d4438726a303f10181a38f764a453c")
      message(FATAL_ERROR "${RESTRIDE_HIGHWAY_URL} is not Highway 1.4.0: its SHA-256 is ${hash}")
    endif()
    file(RENAME "${archive}.part" "${archive}")
  endif()

  include(FetchContent)
  # The folder named here has no CMakeLists.txt, so nothing is built.
  FetchContent_Declare(highway URL "${archive}" SOURCE_SUBDIR hwy)
  FetchContent_MakeAvailable(highway)
  restride_import_highway("${highway_SOURCE_DIR}")
endfunction()

restride_download_highway()
