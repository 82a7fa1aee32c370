#include "settings.h"

#include "arguments/argument.h"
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

}  // namespace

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
      [](nb::handle nbytes) { set_pool_limit(to_count({nbytes, "set_pool_limit", "nbytes"}, 0, INT64_MAX)); },
      nb::arg("nbytes").none(),
      "Sets how much memory of released results is kept for reuse. 0 turns the pool off.");
  module.def("empty_pool", empty_pool, "Gives the memory of released results back to the system.");
  module.def("clear_plan_cache", clear_plan_cache, "Forgets the plans of eager calls and fused functions.");
}

}  // namespace restride::python

// Many extensions are called `_core`. restride/_threadpoolctl.py knows this one by this symbol.
extern "C" RESTRIDE_API const char restride_python_extension = 0;
