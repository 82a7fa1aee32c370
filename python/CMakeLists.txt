find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(NOT nanobind_DIR)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
restride_compile_by_folder(_core)
# It must be the first to include NumPy, whose table of functions it defines.
set_source_files_properties(src/module.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(_core PRIVATE src)
target_compile_definitions(_core PRIVATE RESTRIDE_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE restride::restride Python::NumPy)
restride_enable_warnings(_core)
# Another copy of the library in the process must not stand in for this one.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
target_link_options(_core PRIVATE LINKER:--wrap=__gxx_personality_v0)  # see src/thread_exit.cc

install(TARGETS _core LIBRARY DESTINATION restride COMPONENT python)
