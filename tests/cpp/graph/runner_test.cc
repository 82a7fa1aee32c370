#include <limits>
#include <thread>

#include "graph/random_graph.h"
#include "support/allocations.h"
#include "support/errors.h"

namespace restride::test {
namespace {

void do_nothing(const KernelCall& /*call*/) {}

TEST(Runner, AllocatesNothingPerRun) {
  Graph graph;
  Value x = graph.input("x", {f32, {30, 70}});
  x = graph.kernel({"work", {transpose(x)}, {{f32, {70, 30}, Port::inner()}}, do_nothing, {.bytes = 100}})[0];
  x = pad(x, {{1, 1}}, PadMode::reflect);
  // A chain with no small description, which needs a workspace.
  for (int i = 0; i < 6; ++i) x = transpose(reshape(x, {i % 2 == 0 ? 9 : 64, -1}));
  graph.output("y", pad(reshape(x, {-1}), {{0, 1}}));
  const Schedule schedule = graph.plan();
  validate(graph, schedule);

  Runner runner(schedule);
  const std::vector<float> input(2100);
  std::vector<float> output(72 * 32 + 1);
  const int64_t before = allocation_count();
  runner.run({input.data()}, {output.data()});
  EXPECT_EQ(allocation_count(), before);
}

TEST(Runner, AllocatesNothingOnRandomGraphs) {
  for (int seed = 0; seed < 1000; ++seed) {
    const RandomGraph graph(seed);
    Schedule schedule = graph.network.plan(graph.options);
    std::ranges::fill(schedule.kernels, do_nothing);
    std::vector<Buffer> buffers;
    const auto allocate = [&](int id) {
      const ByteRange range = schedule.tensors[id].desc.byte_range();
      const int64_t below = (63 - range.begin) / 64 * 64;
      return buffers.emplace_back(below + range.end).data() + below;
    };
    std::vector<const void*> inputs;
    std::vector<void*> outputs;
    std::ranges::transform(schedule.inputs, std::back_inserter(inputs), allocate);
    std::ranges::transform(schedule.outputs, std::back_inserter(outputs), allocate);

    Runner runner(schedule);
    const int64_t before = allocation_count();
    runner.run(inputs, outputs);
    ASSERT_EQ(allocation_count(), before) << "seed " << seed;
  }
}

TEST(Runner, WorkspaceOfAPlanLiesInTheArena) {
  Network net;
  Value x = net.in({210, 143});
  for (const int64_t rows : {77, 65, 91, 55})
    x = slice(reshape(transpose(x), {rows, -1}), {rows - 1, 0}, {rows, 30030 / rows}, {-1, 1});
  net.out(x);
  const Schedule schedule = net.checked();
  const Schedule::Step& move = schedule.steps.at(0);
  ASSERT_GT(move.plan->workspace_size(), 0);
  EXPECT_EQ(schedule.arena_bytes, move.plan->workspace_size());
}

TEST(Runner, RefusesMemoryThatOverlapsAnArena) {
  Graph graph;
  Value x = graph.input("x", {u8, {64}});
  for (const bool prefers_fast : {false, true, false})
    x = graph.kernel(
        {"work", {x}, {{.dtype = u8, .shape = {64}, .prefers_fast = prefers_fast}}, do_nothing})[0];
  graph.output("y", x);
  const Schedule schedule = graph.plan({.fast_capacity = 64});
  const Buffer memory(256);
  const auto at = [&](int offset) { return static_cast<void*>(memory.data() + offset); };
  EXPECT_REFUSED(Runner(schedule, {at(64), at(64)}), ErrorKind::value, "the fast memory overlaps the arena");

  Runner runner(schedule, {at(64), at(128)});
  runner.run({at(0)}, {at(192)});
  EXPECT_REFUSED(runner.run({at(1)}, {at(192)}), ErrorKind::value, "input 'x' overlaps the arena");
  EXPECT_REFUSED(runner.run({at(0)}, {at(191)}), ErrorKind::value, "output 'y' overlaps the arena");
}

TEST(Runner, ThreadsShareOneScheduleWithAnArenaEach) {
  Network net;
  Value x = net.in({16, 16});
  for (int i = 0; i < 20; ++i) x = net.update(slice(pad(transpose(x), {{1, 1}}), {0, 0}, {16, 16}));
  net.out(x);
  const Schedule schedule = net.checked();
  const std::vector<Outcome> expected = run_twice(schedule);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int round = 0; round < 10; ++round) EXPECT_TRUE(run_twice(schedule) == expected);
    });
  }
}

TEST(Runner, SurvivesAKernelThatThrows) {
  Graph graph;
  int calls = 0;
  const auto flaky = [&](const KernelCall& call) {
    if (++calls == 1) throw std::runtime_error("flaky");
    *static_cast<int32_t*>(call.outputs[0].data) = 7;
  };
  graph.output("y", graph.kernel({"flaky", {}, {{i32, {}}}, flaky})[0]);
  const Schedule schedule = graph.plan();
  Runner runner(schedule);
  int32_t y = 0;
  EXPECT_THROW(runner.run({}, {&y}), std::runtime_error);
  runner.run({}, {&y});
  EXPECT_EQ(y, 7);
}

TEST(Runner, ScheduleOutlivesItsGraph) {
  const Schedule schedule = [] {
    Graph graph;
    graph.output("y", concatenate({graph.input("x", {i32, {1}}), full(i32, {2}, 5)}));
    return graph.plan();
  }();
  const int32_t x = 3;
  std::vector<int32_t> y(3);
  Runner(schedule).run({&x}, {y.data()});
  EXPECT_EQ(y, (std::vector{3, 5, 5}));
}

// Recursion on depth would overflow the stack here.
constexpr int kDepth = 50000;

TEST(DeepGraph, OfKernelsInPlace) {
  Network net;
  Value x = net.produce({4, 4});
  for (int i = 0; i < kDepth; ++i) x = net.update(reshape(x, {i % 2 + 1, -1}));
  const Schedule schedule = net.plan();
  EXPECT_EQ(schedule.arena_bytes, 64);
  EXPECT_EQ(schedule.copied_bytes, 0);
}

TEST(DeepGraph, OfConcats) {
  Network net;
  Value x = net.produce({1});
  for (int i = 0; i < kDepth; ++i) x = concatenate({x, net.produce({1})});
  net.out(x);
  const Schedule schedule = net.plan();
  EXPECT_EQ(schedule.arena_bytes, 0);
  EXPECT_EQ(schedule.copied_bytes, 0);
}

TEST(DeepGraph, OfViewsEmbedsAndDeclarations) {
  Network net;
  Value x = net.produce({kDepth + 1});
  for (int i = 0; i < kDepth; ++i) net.consume(x = slice(x, {1}, {kDepth - i}));
  x = net.produce({1});
  for (int i = 0; i < kDepth; ++i) {
    const Value declared = net.declare("later", f32, {i + 2});
    net.define(declared, net.embed({{x, {1}}, {net.produce({1}), {0}}}, {i + 2}));
    x = declared;
  }
  net.out(x);
  EXPECT_EQ(net.plan({.pin_ratio = std::numeric_limits<double>::infinity()}).copied_bytes, 0);
}

TEST(DeepGraph, OfMoves) {
  Network net;
  Value x = net.in({4, 4});
  for (int i = 0; i < kDepth; ++i) x = i % 2 == 0 ? transpose(x) : roll(x, {1}, {0});
  net.out(x);
  const Schedule schedule = net.plan();
  validate(net, schedule);
  EXPECT_EQ(schedule.copied_bytes, 64);
}

}  // namespace
}  // namespace restride::test
