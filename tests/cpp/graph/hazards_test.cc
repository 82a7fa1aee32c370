// The ways in which zero-copy planners go wrong. `checked` compares all values with an always-copy run.
#include "graph/network.h"

namespace restride::test {
namespace {

using enum CopyReason;

TEST(Hazard, OneValueTwiceInAConcat) {
  Network net;
  const Value x = net.produce({8});
  net.out(concatenate({x, x}));
  EXPECT_TRUE(copies(net.checked(), {{placed_already, 32}}));
}

TEST(Hazard, OneValueInTwoConcats) {
  Network net;
  const Value x = net.produce({8});
  net.consume(concatenate({x, net.produce({4})}));
  net.consume(concatenate({x, net.produce({6})}));
  EXPECT_TRUE(copies(net.checked(), {{placed_already, 32}}));
}

TEST(Hazard, ProducerThatBecameANoOp) {
  Network net;
  const Value unchanged = concatenate(split(transpose(transpose(net.in({4, 2}))), 2));
  net.consume(concatenate({unchanged, net.produce({3, 2})}));
  EXPECT_TRUE(copies(net.checked(), {{external, 32}}));
}

TEST(Hazard, ChannelViewsAreStridedWhenTheBatchExceedsOne) {
  for (const int64_t batch : {1, 2}) {
    Network net;
    const Value joined = concatenate({net.produce({batch, 2, 3, 3}), net.produce({batch, 4, 3, 3})}, 1);
    net.consume(joined);
    EXPECT_TRUE(batch == 1 ? copies(net.checked(), {}) : copies(net.checked(), {{strides, 432}}));
  }
}

TEST(Hazard, BlockedViewsAliasOnlyAtBlockBoundaries) {
  const Port blocked{"nChw8c"};
  const auto joined = [&](int64_t first, int64_t second) {
    Network net;
    net.consume(
        concatenate({net.produce({1, first, 2, 2}, blocked), net.produce({1, second, 2, 2}, blocked)}, 1),
        blocked);
    return net.checked();
  };
  EXPECT_TRUE(copies(joined(16, 5), {}));
  EXPECT_TRUE(copies(joined(5, 16), {{block_boundary, 21 * 16}}));

  Network net;
  for (const Value& part : split_at(net.produce({1, 21, 2, 2}, blocked), {8, 12, 16}, 1))
    net.consume(part, blocked);
  EXPECT_TRUE(copies(net.checked(), {{block_boundary, 8 * 16}}));
}

TEST(Hazard, ReparentingChangesTheStridesOfDescendants) {
  Network net;
  const Value x = net.produce({4, 4}, Port::inner());
  net.consume(slice(x, {0, 0}, {2, 4}));
  net.consume(concatenate({x, net.produce({4, 4}, Port::inner())}, 1));
  EXPECT_TRUE(copies(net.checked(), {{strides, 32}}));
}

TEST(Hazard, ReparentingChangesTheAlignmentOfDescendants) {
  Network net;
  const Value x = net.produce({32});
  net.consume(slice(x, {16}, {8}), {.alignment = 64});
  net.consume(concatenate({net.produce({3}), x}));
  EXPECT_TRUE(copies(net.checked(), {{alignment, 32}}));
}

TEST(Hazard, ViewOfAnInputIsOnlyAsAlignedAsDeclared) {
  Network net;
  net.consume(net.input("promised", {f32, {8}}, 32), {.alignment = 32});
  net.consume(net.input("unknown", {f32, {4}}), {.alignment = 32});
  EXPECT_TRUE(copies(net.checked(), {{alignment, 16}}));
}

void expect_in_place(const Network& net, int count) {
  const Schedule schedule = net.checked();
  EXPECT_EQ(count_in_place(schedule), count);
  EXPECT_TRUE(copies(schedule, {}));
}

TEST(Hazard, InPlaceOnAnInputThatDies) {
  Network net;
  net.consume(net.update(net.update(net.produce({16}))));
  expect_in_place(net, 2);
  EXPECT_EQ(net.plan().arena_bytes, 64);
}

TEST(Hazard, InPlaceOnAnInputThatIsStillLive) {
  Network net;
  const Value x = net.produce({16});
  net.consume(net.update(x));
  net.consume(x);
  expect_in_place(net, 0);
}

TEST(Hazard, InPlaceOnAnInputThatIsAliased) {
  for (const int64_t later_start : {7, 8}) {
    Network net;
    const Value x = net.produce({16});
    net.consume(net.update(slice(x, {0}, {8})));
    net.consume(slice(x, {later_start}, {8}));
    expect_in_place(net, later_start == 8 ? 1 : 0);
  }
}

TEST(Hazard, InPlaceOnAPartOfAConcatThatIsReadLater) {
  Network net;
  const Value x = net.produce({16});
  net.consume(net.update(x));
  net.consume(concatenate({x, net.produce({2})}));
  expect_in_place(net, 0);
}

TEST(Hazard, InPlaceOnAConstant) {
  Network net;
  const float weights[4] = {1, 2, 3, 4};
  net.consume(net.update(net.constant("weights", {weights, {4}})));
  net.consume(net.update(full(f32, {4}, 1)));
  expect_in_place(net, 0);
}

TEST(Hazard, InPlaceOnTheCallersBuffers) {
  Network net;
  const Value result = net.update(net.in({16}));
  net.out(result);
  net.consume(net.update(result));
  expect_in_place(net, 0);
}

TEST(Hazard, InPlaceOnABroadcastOrASecondOperand) {
  Network net;
  net.consume(net.update(broadcast_to(net.produce({4}), {2, 4}), Port::any()));
  const Value x = net.produce({4});
  net.consume(net.add({"binary", {x, {flip(x), Port::any()}}, {{f32, {4}, {}, 0}}})[0]);
  expect_in_place(net, 0);
}

TEST(Hazard, LifetimesRunThroughChainsOfAliases) {
  Network net;
  const Value x = net.produce({4, 4});
  const Value view = slice(reshape(transpose(transpose(x)), {16}), {4}, {12});
  net.consume(net.produce({16}));
  net.consume(view);
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {}));
  EXPECT_EQ(schedule.arena_bytes, 128);
}

TEST(Hazard, OutputsThatNobodyReadsStillGetWritten) {
  Network net;
  const std::vector<Value> results = net.add({"pair", {}, {{f32, {16}}, {f32, {16}}}});
  net.consume(results[0]);
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {}));
  EXPECT_EQ(schedule.arena_bytes, 128);
}

TEST(Hazard, InputsAndScratchStayLiveThroughTheirStep) {
  Network net;
  net.consume(net.add({"work", {net.produce({16})}, {{f32, {16}}}, {}, {.bytes = 64}})[0]);
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {}));
  EXPECT_EQ(schedule.arena_bytes, 192);
}

TEST(Hazard, ArenaReuseDestroysABorderFilledInAdvance) {
  Network net;
  net.consume(pad(net.produce({14}), {{1, 1}}, 5));
  net.consume(net.produce({16}));
  const Schedule reusing = net.checked();
  EXPECT_TRUE(copies(reusing, {{border, 8}}));
  EXPECT_EQ(reusing.arena_bytes, 64);

  const Schedule keeping = net.checked({.keep_constant_parts = true});
  EXPECT_TRUE(copies(keeping, {}));
  EXPECT_EQ(keeping.arena_bytes, 128);
}

TEST(Hazard, InPlaceKernelDestroysABorderFilledInAdvance) {
  Network net;
  net.consume(net.update(pad(net.produce({14}), {{1, 1}}, 5)));
  const Schedule schedule = net.checked({.keep_constant_parts = true});
  EXPECT_EQ(count_in_place(schedule), 1);
  EXPECT_TRUE(copies(schedule, {{border, 8}}));
}

TEST(Hazard, EmbedBorderIsStaleOnlyOnRequest) {
  for (const bool is_stale : {false, true}) {
    Graph graph;
    const Value x = graph.input("x", {i32, {2}});
    if (is_stale) {
      graph.output("y", graph.embed({{x, {1}}}, {4}, std::nullopt));
    } else {
      graph.output("y", graph.embed({{x, {1}}}, {4}));
    }
    const Schedule schedule = graph.plan();
    validate(graph, schedule);
    const int32_t input[] = {1, 2};
    std::vector<int32_t> output(4, -1);
    Runner(schedule).run({input}, {output.data()});
    EXPECT_EQ(output, (is_stale ? std::vector{-1, 1, 2, -1} : std::vector{0, 1, 2, 0}));
    EXPECT_EQ(schedule.copied_bytes, is_stale ? 8 : 16);
  }
}

TEST(Hazard, GroupingMustNotCreateACycleThroughAKernel) {
  Network net;
  const Value x = net.in({4, 4});
  const Value y = net.add({"between", {transpose(x)}, {{f32, {4, 4}}}})[0];
  net.out(concatenate({flip(x), transpose(y)}));
  const Schedule schedule = net.checked();
  EXPECT_EQ(count_moves(schedule), 2);
  EXPECT_EQ(schedule.steps[1].name, "between");
  EXPECT_EQ(schedule.copied_bytes, 192);
}

}  // namespace
}  // namespace restride::test
