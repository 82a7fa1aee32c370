#include "support/errors.h"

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
