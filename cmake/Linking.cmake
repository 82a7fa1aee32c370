# What a program must link besides the static library, and what the shared one shows.

# A C program's linker does not bring the C++ runtime.
set(restride_cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER restride_cxx_runtime INCLUDE REGEX [[^(stdc\+\+|c\+\+|c\+\+abi|m)$]])
get_target_property(restride_type restride TYPE)
if(restride_type STREQUAL "STATIC_LIBRARY")
  foreach(library IN LISTS restride_cxx_runtime)
    target_link_libraries(restride INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
  endforeach()
  return()
endif()

# Hidden visibility leaves two leaks: the standard library's templates, and the `Impl` inside a public class.
function(restride_write_version_script path)
  set(patterns "restride::[a-z]*")
  file(GLOB headers "${PROJECT_SOURCE_DIR}/include/restride/*.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  foreach(header IN LISTS headers)
    file(READ "${header}" text)
    string(REGEX MATCHALL "(class|struct) RESTRIDE_API [A-Za-z0-9]+" classes "${text}")
    list(TRANSFORM classes REPLACE ".* " "restride::")
    foreach(class IN LISTS classes)
      list(APPEND patterns "${class}::[!I]*" "typeinfo*?for?${class}" "vtable?for?${class}")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT "${path}"
       CONTENT [[{ global: restride_*; extern "C++" { @patterns@; }; local: *; };]] @ONLY)
endfunction()

set(restride_exports "${PROJECT_BINARY_DIR}/exports.map")
restride_write_version_script("${restride_exports}")
target_link_options(restride PRIVATE "LINKER:--version-script=${restride_exports}"
                    # The pool's threads are never joined, so their code must outlast dlclose.
                    LINKER:-z,nodelete)
set_target_properties(restride PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS "${restride_exports}"
  DEFINE_SYMBOL "") # with the same flags, both kinds of library can share a compiler cache
