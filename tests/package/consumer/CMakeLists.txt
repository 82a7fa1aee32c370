# Someone else's project, in one language, with restride installed or as a subdirectory.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES ${LANGUAGE})

if(RESTRIDE_SOURCE)
  add_subdirectory("${RESTRIDE_SOURCE}" restride)
else()
  find_package(restride 0.1 REQUIRED)
endif()

add_executable(example "${EXAMPLE}")
target_link_libraries(example PRIVATE restride::restride)
