// The extension `restride._core`. A call goes through the folders in this order:
//
//   operations/  each operation's parameters and meaning, and the eager functions
//   arguments/   from Python's objects to integers, constants and nests
//   arrays/      from arrays to the library's views, and from results to arrays
//   fusing/      lazy values, `fuse` and `plan`, which defer the last step
//   repeats/     what an eager call or a fused function did before, so that it need not be worked out again
//   portable/    plans in pickles, and results in chunks
//   graph/       `Graph`, whose values are lazy too, and `pack`
#define RESTRIDE_DEFINE_NUMPY_API

#include "arrays/gpu.h"
#include "arrays/gradients.h"
#include "arrays/storage.h"
#include "arrays/tensor.h"
#include "errors.h"
#include "fusing/callables.h"
#include "fusing/lazy.h"
#include "graph/definitions.h"
#include "operations/operation.h"
#include "portable/portable.h"
#include "settings.h"

NB_MODULE(_core, module) {
  namespace python = restride::python;
  if (PyArray_ImportNumPyAPI() < 0) throw nanobind::python_error();
  // Kinds of arrays, and the classes that they refer to, are kept for good.
  nanobind::set_leak_warnings(false);

  python::register_error_types(module);
  python::define_storage(module);
  python::define_streams(module);
  python::define_tensor(module);
  python::define_lazy_types(module);
  python::define_framework_support(module);
  python::define_chain(module);
  python::define_eager_functions(module);
  python::define_fused(module);
  python::define_plan(module);
  python::define_pickling(module);
  python::define_chunked_result(module);
  python::define_graphs(module);
  python::define_settings(module);
}
