# Provides hwy::hwy: an installed package first, else a pinned download.
find_package(hwy 1.0.3 CONFIG QUIET)
if(NOT hwy_FOUND)
  message(FATAL_ERROR "restride needs Highway")
endif()
