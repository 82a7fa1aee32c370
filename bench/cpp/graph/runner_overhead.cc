// What `Runner::run` costs for each step, with kernels that do nothing and moves of a few bytes.
#include <benchmark/benchmark.h>

#include "restride/graph.h"

namespace {

using namespace restride;  // NOLINT(google-build-using-namespace)

const Dims kShape = {4, 4};

Value idle(Graph& graph, const Value& x, const Port& port = {}) {
  return graph.kernel({"idle", {x}, {{f32, kShape, port}}, [](const KernelCall&) {}})[0];
}

Value kernel(Graph& graph, const Value& x) { return idle(graph, x); }
Value transposed(Graph& graph, const Value& x) { return idle(graph, transpose(x)); }
// The producer writes into the middle, and the move fills the border from there.
Value bordered(Graph& graph, const Value& x) {
  return idle(graph, pad(idle(graph, x, Port::inner()), {{1, 1}}, PadMode::edge));
}

void run(benchmark::State& state, Value (*block)(Graph&, const Value&)) {
  Graph graph;
  Value x = graph.input("x", {f32, kShape});
  for (int64_t i = 0; i < state.range(0); ++i) x = block(graph, x);
  graph.output("y", x);
  const Schedule schedule = graph.plan();
  Runner runner(schedule);
  const float input[16] = {};
  float output[16];
  for ([[maybe_unused]] auto round : state) runner.run({input}, {output});
  state.counters["per block"] = {static_cast<double>(state.range(0)),
                                 benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

void sizes(benchmark::internal::Benchmark* benchmark) { benchmark->Arg(1)->Arg(100)->Arg(30'000); }

BENCHMARK_CAPTURE(run, kernel, kernel)->Apply(sizes);
BENCHMARK_CAPTURE(run, transposed, transposed)->Apply(sizes);
BENCHMARK_CAPTURE(run, bordered, bordered)->Apply(sizes);

}  // namespace
