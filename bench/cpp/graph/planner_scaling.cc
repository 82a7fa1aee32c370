// How long `Graph::plan` takes, by the number of nodes: kernels and movement operations.
#include <benchmark/benchmark.h>

#include "restride/graph.h"

namespace {

using namespace restride;  // NOLINT(google-build-using-namespace)

constexpr int64_t kSide = 8;

// Counts nodes as they are added.
struct Builder {
  Value conv(const Value& x, int64_t channels) {
    return graph.kernel({"conv" + std::to_string(++nodes), {x}, {{f32, {1, channels, kSide, kSide}}}})[0];
  }
  Value relu(const Value& x) {
    return graph.kernel({"relu" + std::to_string(++nodes), {x}, {{f32, x.shape(), {}, 0}}})[0];
  }
  Value moved(Value result, int operations = 1) {
    nodes += operations;
    return result;
  }

  Graph graph;
  int64_t nodes = 0;
};

// Every layer concatenates all features before it.
Value dense_block(Builder& net, const Value& x) {
  std::vector<Value> features{x};
  for (int layer = 0; layer < 16; ++layer)
    features.push_back(net.conv(net.relu(net.moved(concatenate(features, 1))), 8));
  return net.conv(net.moved(concatenate(features, 1)), 32);
}

Value inception_block(Builder& net, const Value& x) {
  std::vector<Value> branches;
  for (const int64_t channels : {4, 16, 8, 4})
    branches.push_back(net.relu(net.conv(net.conv(x, 8), channels)));
  return net.moved(concatenate(branches, 1));
}

// Half of the channels never meet a kernel, so one chain of moves runs through the whole graph.
Value shuffle_block(Builder& net, const Value& x) {
  const std::vector<Value> halves = split(x, 2, 1);
  const Value joined = concatenate({halves[0], net.relu(net.conv(halves[1], 16))}, 1);
  return net.moved(reshape(transpose(reshape(joined, {2, 16, -1}), {1, 0, 2}), x.shape()), 5);
}

// Nothing can alias: every kernel needs a plan compiled.
Value copying_block(Builder& net, const Value& x) {
  return net.conv(net.moved(pad(swapaxes(x, 2, 3), {{0, 0}, {0, 0}, {1, 1}, {1, 1}}), 2), 32);
}

// One alias tree, as deep as the graph.
Value growing_block(Builder& net, const Value& x) { return net.moved(concatenate({x, net.conv(x, 1)}, 1)); }

void plan(benchmark::State& state, Value (*block)(Builder&, const Value&)) {
  Builder net;
  Value x = net.conv(net.graph.input("x", {f32, {1, 3, kSide, kSide}}), 32);
  while (net.nodes < state.range(0)) x = block(net, x);
  net.graph.output("y", net.conv(x, 1));
  for ([[maybe_unused]] auto round : state) {
    const Schedule schedule = net.graph.plan();
    state.counters["arena/bound"] =
        static_cast<double>(schedule.arena_bytes) / static_cast<double>(schedule.peak_live_bytes);
  }
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(plan, dense, dense_block)->Apply(sizes);
BENCHMARK_CAPTURE(plan, inception, inception_block)->Apply(sizes);
BENCHMARK_CAPTURE(plan, shuffle, shuffle_block)->Apply(sizes);
BENCHMARK_CAPTURE(plan, copying, copying_block)->Apply(sizes);
BENCHMARK_CAPTURE(plan, growing, growing_block)->Apply(sizes);

}  // namespace
