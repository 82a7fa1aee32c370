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

#include "arguments/argument.h"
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
#include "restride/restride.h"

namespace restride::python {
namespace {

int64_t to_count(const Argument& argument, int64_t least, int64_t most) {
  const int64_t count = argument.to_int();
  if (count < least || count > most) {
    argument.reject(ErrorKind::value, joined({"from ", std::to_string(least), " to ", std::to_string(most)}));
  }
  return count;
}

nb::dict info() {
  nb::list available;
  for (const std::string_view name : available_simd()) available.append(nb::str(name.data(), name.size()));
  const PlanCacheStats cache = plan_cache_stats();
  nb::dict facts;
  facts["version"] = RESTRIDE_VERSION;
  facts["simd"] = nb::str(simd().data(), simd().size());
  facts["available_simd"] = available;
  facts["threads"] = num_threads();
  facts["cuda_built"] = cuda_built();
  facts["pool_bytes"] = pool_size();
  facts["pool_limit"] = pool_limit();
  facts["cached_plans"] = cache.plans;
  facts["plan_cache_hits"] = cache.hits;
  facts["plan_cache_misses"] = cache.misses;
  return facts;
}

void define_settings(nb::module_& module) {
  module.attr("__version__") = RESTRIDE_VERSION;
  module.def("info", info, "The instruction set, the threads, and the state of the pool and the plan cache.");
  module.def(
      "set_num_threads",
      [](nb::handle count) {
        set_num_threads(static_cast<int>(to_count({count, "set_num_threads", "count"}, 1, INT32_MAX)));
      },
      nb::arg("count").none(), "Sets how many threads a large move may use, the caller's included.");
  module.def(
      "set_pool_limit",
      [](nb::handle nbytes) {
        set_pool_limit(to_count({nbytes, "set_pool_limit", "nbytes"}, 0, INT64_MAX));
      },
      nb::arg("nbytes").none(),
      "Sets how much memory of released results is kept for reuse. 0 turns the pool off.");
  module.def("empty_pool", empty_pool, "Gives the memory of released results back to the system.");
  module.def("clear_plan_cache", clear_plan_cache, "Forgets the plans of eager calls and fused functions.");
}

}  // namespace
}  // namespace restride::python

NB_MODULE(_core, module) {
  namespace python = restride::python;
  if (PyArray_ImportNumPyAPI() < 0) throw nanobind::python_error();
  nanobind::set_leak_warnings(
      false);  // kinds of arrays, and the classes that they refer to, are kept for good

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
