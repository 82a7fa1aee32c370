find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(NOT nanobind_DIR)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
# Most of a file's compile time goes into the headers that all of them share.
# A database of compile commands is for tools that want each file on its own.
if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()
foreach(folder arguments arrays fusing operations portable repeats)
  file(GLOB members CONFIGURE_DEPENDS src/${folder}/*.cc)
  set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_source_files_properties(src/errors.cc src/settings.cc PROPERTIES UNITY_GROUP top)
target_include_directories(_core PRIVATE src)
target_compile_definitions(_core PRIVATE RESTRIDE_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE restride::restride Python::NumPy)
restride_enable_warnings(_core)
# Another copy of the library in the process must not stand in for this one.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
target_link_options(_core PRIVATE LINKER:--wrap=__gxx_personality_v0)  # see src/thread_exit.cc

install(TARGETS _core LIBRARY DESTINATION restride COMPONENT python)
