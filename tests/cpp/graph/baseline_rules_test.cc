// The rules of a first-come planner, one by one. `checked` compares all values with an always-copy run.
#include <numeric>

#include "graph/network.h"

namespace restride::test {
namespace {

using enum CopyReason;

TEST(BaselineRule, SplitOutputsAreViewsOfTheInput) {
  Network net;
  for (const Value& part : split(net.produce({6, 10}), 3)) net.consume(part);
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {}));
  EXPECT_EQ(schedule.arena_bytes, 240);
  EXPECT_EQ(schedule.unplanned_bytes, 240);
  const Schedule::Tensor& last = schedule.tensors[schedule.steps.back().inputs[0]];
  EXPECT_EQ(last.parent, schedule.steps.front().outputs[0]);
  EXPECT_EQ(last.offset, 160);
}

TEST(BaselineRule, CropIsAViewIfItsConsumerTakesTheStrides) {
  for (const bool is_lenient : {true, false}) {
    Network net;
    net.consume(slice(net.produce({6, 10}), {1, 2}, {4, 5}), is_lenient ? Port::inner() : Port{});
    EXPECT_TRUE(is_lenient ? copies(net.checked(), {}) : copies(net.checked(), {{strides, 80}}));
  }
}

TEST(BaselineRule, ConcatInputsAreWrittenIntoTheOutput) {
  Network net;
  net.consume(concatenate({net.produce({2, 10}), net.produce({4, 10})}));
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {}));
  EXPECT_EQ(schedule.arena_bytes, 240);
}

TEST(BaselineRule, EmbedPartsAreWrittenIntoTheOutput) {
  Network net;
  const Value a = net.produce({2, 3}, Port::inner());
  const Value b = net.produce({3, 2}, Port::inner());
  net.out(net.embed({{a, {0, 1}}, {b, {2, 3}}}, {5, 6}, 9));
  EXPECT_TRUE(copies(net.checked(), {{border, 4 * (30 - 12)}}));
}

TEST(BaselineRule, ReshapeAliasesInWhicheverDirectionIsFree) {
  Network net;
  net.consume(reshape(net.in({4, 6}), {24}));
  net.out(reshape(net.produce({4, 6}), {24}));
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {}));
  EXPECT_EQ(schedule.arena_bytes, 0);
}

TEST(BaselineRule, ReshapeBetweenTwoExternalsIsCopied) {
  Network net;
  net.out(reshape(net.in({4, 6}), {24}));
  EXPECT_TRUE(copies(net.checked(), {{external, 96}}));
}

TEST(BaselineRule, ReshapeBetweenAnExternalAndAParentedTensorIsCopied) {
  Network net;
  net.consume(concatenate({reshape(net.in({4, 6}), {24}), net.produce({8})}));
  EXPECT_TRUE(copies(net.checked(), {{external, 96}}));
}

TEST(BaselineRule, PartThatIsNoIntermediateIsCopied) {
  Network net;
  const float weights[5] = {1, 2, 3, 4, 5};
  net.out(concatenate({net.in({3}), net.constant("weights", {weights, {5}}), net.produce({8})}));
  EXPECT_TRUE(copies(net.checked(), {{external, 32}}));
}

TEST(BaselineRule, PartThatHasAParentAlreadyIsCopied) {
  Network net;
  const Value x = net.produce({8});
  net.out(x);
  net.out(x);
  EXPECT_TRUE(copies(net.checked(), {{placed_already, 32}}));
}

TEST(BaselineRule, PartIsCopiedIfTheStridesBreakItsProducer) {
  Network net;
  net.consume(concatenate({net.produce({4, 3}), net.produce({4, 5}, Port::inner())}, 1));
  EXPECT_TRUE(copies(net.checked(), {{strides, 48}}));
}

TEST(BaselineRule, PartIsCopiedIfTheStridesBreakAConsumer) {
  Network net;
  const Value a = net.produce({4, 3}, Port::inner());
  net.consume(a);
  net.consume(concatenate({a, net.produce({4, 5}, Port::inner())}, 1));
  EXPECT_TRUE(copies(net.checked(), {{strides, 48}}));
}

TEST(BaselineRule, ViewIsCopiedIfItBreaksAnAlignment) {
  Network net;
  for (const Value& part : split_at(net.produce({24}), {5, 8})) net.consume(part, {.alignment = 32});
  EXPECT_TRUE(copies(net.checked(), {{alignment, 12}}));
}

TEST(BaselineRule, AlignedAndFixedStridesAreMet) {
  Network net;
  net.consume(net.produce({3, 5}, Port::any()), {.strides = {Stride::aligned(16), Stride::compact()}});
  net.consume(net.produce({3, 5}), {.strides = {Stride::fixed(100), Stride::compact()}});
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {{strides, 60}}));
  EXPECT_EQ(schedule.tensors[schedule.steps.front().outputs[0]].desc.strides(), (Dims{32, 4}));
  EXPECT_EQ(schedule.tensors[schedule.steps.back().inputs[0]].desc.strides(), (Dims{100, 4}));
}

TEST(BaselineRule, AxesOfExtentOneSatisfyEveryRule) {
  Network net;
  net.consume(slice(net.produce({4, 6}), {2, 1}, {1, 5}),
              {.strides = {Stride::fixed(4096), Stride::compact()}});
  EXPECT_TRUE(copies(net.checked(), {}));
}

// OpenVINO's VPU compiler once crashed on this graph.
TEST(BaselineRule, ConcatSplitTransposeOnInt32Columns) {
  for (const int64_t cut : {400, 500}) {
    Network net;
    const Value joined = concatenate({net.input("a", {i32, {400, 1}}), net.input("b", {i32, {600, 1}})});
    for (const Value& part : split_at(joined, {cut})) net.out(transpose(part));
    const Schedule schedule = net.checked();
    EXPECT_TRUE(copies(schedule, {{external, 4000}}));
    EXPECT_EQ(schedule.arena_bytes, 0);

    std::vector<int32_t> numbers(1000);
    std::ranges::iota(numbers, 0);
    std::vector<int32_t> results(1000, -1);
    Runner(schedule).run({&numbers[0], &numbers[400]}, {&results[0], &results[cut]});
    EXPECT_EQ(results, numbers);
  }
}

TEST(BaselineRule, ConcatSplitTransposeBetweenKernelsMovesNothing) {
  for (const int64_t cut : {400, 500}) {
    Network net;
    const std::vector<Value> columns = net.add({"columns", {}, {{i32, {400, 1}}, {i32, {600, 1}}}});
    for (const Value& part : split_at(concatenate(columns), {cut})) net.consume(transpose(part));
    EXPECT_TRUE(copies(net.checked(), {}));
  }
}

}  // namespace
}  // namespace restride::test
