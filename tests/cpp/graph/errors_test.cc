#include "support/errors.h"

#include <cstdlib>

#include "graph/network.h"

namespace restride::test {
namespace {

constexpr ErrorKind kValue = ErrorKind::value;

TEST(GraphError, CycleNamesItsKernels) {
  Network net;
  const Value later = net.declare("later", f32, {4});
  const Value first = net.add({"first", {later}, {{f32, {4}}}})[0];
  net.define(later, flip(net.add({"second", {first}, {{f32, {4}}}})[0]));
  EXPECT_REFUSED(net.plan(), kValue, "cycle", "'first'", "'later'", "'second'");
}

TEST(GraphError, CycleOfMovesAlone) {
  Network net;
  const Value loop = net.declare("loop", f32, {4});
  net.define(loop, flip(loop));
  net.out(loop);
  EXPECT_REFUSED(net.plan(), kValue, "cycle", "'loop'");
}

TEST(GraphError, DeclarationsMustBeDefinedOnceAndMatch) {
  Network net;
  const Value later = net.declare("later", f32, {4});
  net.consume(later);
  EXPECT_REFUSED(net.plan(), kValue, "'later'", "never defined");
  EXPECT_REFUSED(net.define(later, net.in({5})), kValue, "'later'", "(4,)", "(5,)");
  EXPECT_REFUSED(net.define(net.in({4}), later), kValue, "declare");
  net.define(later, net.produce({4}));
  EXPECT_REFUSED(net.define(later, net.in({4})), kValue, "'later'", "already");
  EXPECT_EQ(net.checked().steps.front().kernel, 1);
}

TEST(GraphError, ValueOfAnotherGraph) {
  Network net;
  net.output("y", Network().in({4}));
  EXPECT_REFUSED(net.plan(), kValue, "'y'", "does not belong");
}

TEST(GraphError, RequirementsThatCannotBeMet) {
  Network net;
  const Value x = net.in({4, 6});
  const auto read = [&](const Port& port) { net.kernel({"gemm", {{x, port}}}); };
  EXPECT_REFUSED(read({.strides = {Stride::fixed(20), Stride::compact()}}), kValue, "'gemm', input 0",
                 "fixed");
  EXPECT_REFUSED(read({.strides = {Stride::aligned(0)}}), kValue, "'gemm'", "not 0");
  EXPECT_REFUSED(read({.strides = {Stride::aligned(int64_t{1} << 60)}}), kValue, "'gemm'", "2^60");
  EXPECT_REFUSED(read({.alignment = 24}), kValue, "'gemm'", "24");
  EXPECT_REFUSED(read({"nhwc"}), kValue, "'gemm'", "nhwc", "(4, 6)");
  EXPECT_REFUSED(net.kernel({"relu", {x}, {{f32, {24}, {}, 0}}}), kValue, "'relu', output 0", "overwrite");
  EXPECT_REFUSED(net.kernel({"relu", {x}, {{f32, {4, 6}, {}, 1}}}), ErrorKind::index, "'relu'", "input 1");
  EXPECT_REFUSED(net.kernel({"sort", {x}, {}, {}, {.bytes = -1}}), kValue, "'sort', scratch");
  EXPECT_TRUE(net.plan().steps.empty());
}

TEST(GraphError, OutputsEmbedsAndOptions) {
  Network net;
  const Value x = net.in({2, 2});
  EXPECT_REFUSED(net.output("y", x, TensorDesc(f32, {4})), kValue, "'y'", "(4,)", "(2, 2)");
  EXPECT_REFUSED(net.output("y", x, TensorDesc::strided(f32, {2, 2}, {0, 4})), kValue, "'y'", "overlaps");
  EXPECT_REFUSED(net.embed({{x, {3, 0}}}, {4, 4}), kValue, "embed", "part 0", "(3, 0)");
  EXPECT_REFUSED(net.embed({{x, {0, 0}}, {x, {1, 1}}}, {4, 4}), kValue, "embed", "overlap", "(1, 1)");
  EXPECT_REFUSED(net.embed({{x, {0, 0}}, {astype(x, f16), {2, 2}}}, {4, 4}), ErrorKind::type, "part 1");
  EXPECT_REFUSED(net.plan({.fast_capacity = -1}), kValue, "fast_capacity");
  EXPECT_REFUSED(net.plan({.alignment = 0}), kValue, "alignment");
  EXPECT_REFUSED(net.plan({.pin_ratio = 0}), kValue, "pin_ratio");
}

TEST(GraphError, RunChecksItsBuffersBeforeItWrites) {
  Graph graph;
  graph.output("y", flip(graph.input("x", {f32, {4}}, 16)));
  const Schedule schedule = graph.plan();
  Runner runner(schedule);
  alignas(16) float x[8] = {1, 2, 3, 4};
  std::vector<float> y(4);
  EXPECT_REFUSED(runner.run({}, {y.data()}), kValue, "0 inputs");
  EXPECT_REFUSED(runner.run({nullptr}, {y.data()}), kValue, "'x'", "null");
  EXPECT_REFUSED(runner.run({x + 1}, {y.data()}), kValue, "'x'", "16");
  EXPECT_REFUSED(runner.run({x}, {x + 2}), kValue, "overlaps");
  EXPECT_REFUSED(runner.run_checked({{x, {8}}}, {{y.data(), {4}}}), kValue, "'x'", "(8,)");
  EXPECT_EQ(y, std::vector<float>(4));
  runner.run_checked({{x, {4}}}, {{y.data(), {4}}});
  EXPECT_EQ(y, (std::vector<float>{4, 3, 2, 1}));
}

TEST(GraphError, RunnerNeedsFunctionsAndAnAlignedArena) {
  Network net;
  net.produce({4});
  const Schedule runnable = net.plan();
  alignas(64) std::byte arena[128];
  EXPECT_REFUSED(Runner(runnable, {arena + 8}), kValue, "arena", "64");
  net.kernel({"silent"});
  const Schedule silent = net.plan();
  EXPECT_REFUSED(Runner(silent, {}), kValue, "'silent'", "no function");
}

TEST(GraphLimit, Ports) {
  Network net;
  Kernel kernel{"wide", std::vector<KernelInput>(16384, net.in({1}))};
  net.add(kernel);
  EXPECT_EQ(net.plan().steps.size(), 1);
  kernel.outputs.push_back({f32, {1}});
  EXPECT_REFUSED(net.add(kernel), ErrorKind::overflow, "'wide'", "16385", "16384");
}

TEST(GraphLimit, CellsOfAnEmbed) {
  Network net;
  const Value bar = net.in({1000, 1});
  std::vector<EmbedPart> stairs;
  stairs.reserve(1000);
  for (int64_t i = 0; i < 1000; ++i) stairs.push_back({bar, {i, i}});
  EXPECT_REFUSED(net.embed(stairs, {2000, 1000}), ErrorKind::overflow, "1000 parts", "262144 boxes");
}

// It takes 2 GB.
TEST(GraphLimit, Nodes) {
  if (std::getenv("RESTRIDE_TEST_SLOW") == nullptr) GTEST_SKIP() << "set RESTRIDE_TEST_SLOW=1";
  constexpr int kMost = 1 << 21;
  {
    Graph graph;
    for (int i = 0; i < kMost; ++i) graph.kernel({"k"});
    EXPECT_REFUSED(graph.kernel({"extra"}), ErrorKind::overflow, "'extra'", "2097152");
  }
  Network net;
  Value x = net.in({2, 3});
  for (int i = 0; i < kMost; ++i) x = transpose(x);
  net.out(x);
  EXPECT_REFUSED(net.plan(), ErrorKind::overflow, "plan", "2097152");
}

TEST(GraphPoll, EndsPlanningWhereverItThrows) {
  Network net;
  const Value eager = net.add({"eager", {}, {{.dtype = f32, .shape = {4, 4}, .prefers_fast = true}}})[0];
  net.consume(net.produce({3}));
  net.consume(concatenate({eager, transpose(net.produce({4, 12}))}));
  int polls = 0;
  int last = 0;
  const auto poll = [&] {
    if (++polls == last) throw Error(kValue, "stop");
  };
  const Schedule schedule = net.plan({.fast_capacity = 100, .poll = poll});
  ASSERT_GT(polls, 4);
  for (last = polls; last > 0; --last) {
    polls = 0;
    EXPECT_REFUSED(net.plan({.fast_capacity = 100, .poll = poll}), kValue, "stop");
  }
  last = polls + 1;
  EXPECT_REFUSED(validate(net, schedule, poll), kValue, "stop");
}

// The validator must be able to fail. Each test breaks a right schedule in one way.
class Validator : public testing::Test {
 protected:
  Validator() {
    const Value a = net.add({"a", {net.in({16})}, {{f32, {16}}}})[0];
    const Value b = net.add({"b", {}, {{f32, {16}}}})[0];
    const Value c =
        net.add({"c", {{pad(concatenate({a, b}), {{0, 16}}, 1), {.alignment = 64}}}, {{f32, {48}}}})[0];
    net.consume(net.produce({96}));
    net.out(flip(c));
    schedule = net.checked();
  }

  Schedule::Tensor& output_of(std::string_view kernel) {
    return schedule.tensors[step_named(schedule, kernel).outputs[0]];
  }
  void expect_refused(std::string_view fragment) {
    EXPECT_REFUSED(validate(net, schedule), kValue, fragment);
  }

  Network net;
  Schedule schedule;
};

TEST_F(Validator, FindsPartsInTheWrongOrder) {
  std::swap(output_of("a").offset, output_of("b").offset);
  expect_refused("'c' reads wrong data");
}

TEST_F(Validator, FindsAMoveThatDoesSomethingElse) {
  const Value unflipped(TensorDesc(f32, {48}));
  schedule.steps[schedule.copies.back().step].plan = Plan({unflipped}, {unflipped});
  expect_refused("is wrong in run 1");
}

TEST_F(Validator, FindsAKernelThatRunsTooEarly) {
  std::swap(schedule.steps[0], schedule.steps[&step_named(schedule, "c") - schedule.steps.data()]);
  expect_refused("outside its lifetime");
}

TEST_F(Validator, FindsLiveAllocationsThatOverlap) {
  Schedule::Tensor& c = output_of("c");
  c.offset = schedule.allocations[c.allocation].offset =
      schedule.allocations[output_of("a").allocation].offset;
  expect_refused("share memory");
}

TEST_F(Validator, FindsABorderInReusedMemoryThatIsFilledInAdvance) {
  schedule.setup.push_back(schedule.steps[schedule.copies.front().step]);
  expect_refused("share memory");
}

TEST_F(Validator, FindsStridesThatAPortRefuses) {
  output_of("a").desc = TensorDesc::strided(f32, {16}, {8});
  expect_refused("strides that it refuses");
}

TEST_F(Validator, FindsATensorThatLeavesItsAllocation) {
  output_of("c").offset += 4;
  expect_refused("leaves its allocation");
}

TEST_F(Validator, FindsAWriteToAnInput) {
  schedule.steps[0].outputs = schedule.inputs;
  expect_refused("read-only");
}

TEST_F(Validator, FindsAWrongCount) {
  --schedule.copied_bytes;
  expect_refused("copied_bytes");
}

}  // namespace
}  // namespace restride::test
