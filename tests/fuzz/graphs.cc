// The bytes make the choices of a random graph. Its schedule must pass the validator, and compute what a
// schedule that always copies does.
#include "graph/random_graph.h"
#include "require.h"

namespace restride::test {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  testing::GTEST_FLAG(throw_on_failure) = true;  // the stand-in kernels have expectations of their own
  const RandomGraph graph(Random(std::span(data, size)));
  const Schedule schedule = graph.network.plan(graph.options);
  validate(graph.network, schedule);
  if (graph.has_stale_border) return 0;
  require(run_twice(schedule) == run_twice(graph.network.plan({.always_copy = true})),
          "the schedule computes what always copying does");
  return 0;
}

}  // namespace restride::test
