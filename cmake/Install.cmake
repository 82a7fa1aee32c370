# The library, its headers, and the files through which CMake and pkg-config find them. All can be moved as one.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(restride_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/restride")
install(TARGETS restride EXPORT restride INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/restride" TYPE INCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" TYPE DOC)
install(EXPORT restride NAMESPACE restride:: FILE restride-targets.cmake DESTINATION "${restride_package_dir}")

# Until 1.0, each minor release may change the interface.
write_basic_package_version_file(restride-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/restride-config.cmake" "${PROJECT_BINARY_DIR}/restride-config-version.cmake"
        DESTINATION "${restride_package_dir}")

# The static library's dependencies are not private: `--libs` alone must be enough to link it.
set(restride_pc_libs "-L\${libdir}" -lrestride)
if(restride_type STREQUAL "STATIC_LIBRARY")
  get_target_property(restride_links restride LINK_LIBRARIES)
  list(APPEND restride_links ${restride_cxx_runtime})
  list(TRANSFORM restride_links REPLACE "^Threads::Threads$" -pthread)
  list(FILTER restride_links EXCLUDE REGEX "^::@") # CMake's own marks around what another folder added
  list(TRANSFORM restride_links PREPEND -l REGEX "^[^-/]")
  list(APPEND restride_pc_libs ${restride_links})
endif()
list(JOIN restride_pc_libs " " restride_pc_libs)
file(RELATIVE_PATH restride_pc_includedir "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/restride.pc.in" restride.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/restride.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
