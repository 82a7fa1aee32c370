find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(NOT nanobind_DIR)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  src/arguments/argument.cc
  src/arguments/constant.cc
  src/arguments/nest.cc
  src/arguments/signature.cc
  src/arrays/array.cc
  src/arrays/dlpack.cc
  src/arrays/element_type.cc
  src/arrays/kind.cc
  src/arrays/result.cc
  src/arrays/tensor.cc
  src/errors.cc
  src/fusing/copied_containers.cc
  src/fusing/frozen_plan.cc
  src/fusing/fused.cc
  src/fusing/lazy.cc
  src/fusing/lazy_types.cc
  src/fusing/numpy_routes.cc
  src/fusing/plan.cc
  src/fusing/recording.cc
  src/module.cc
  src/operations/axes.cc
  src/operations/call.cc
  src/operations/convert.cc
  src/operations/eager.cc
  src/operations/indices.cc
  src/operations/join.cc
  src/operations/pad.cc
  src/operations/repeat.cc
  src/operations/select.cc
  src/operations/split.cc)
target_include_directories(_core PRIVATE src)
target_compile_definitions(_core PRIVATE RESTRIDE_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE restride::restride Python::NumPy)
restride_enable_warnings(_core)

install(TARGETS _core LIBRARY DESTINATION restride COMPONENT python)
