// What the planner saves beyond a first-come one. `checked` compares all values with an always-copy run.
#include <limits>

#include "graph/network.h"

namespace restride::test {
namespace {

using enum CopyReason;

const PlanOptions kKeepViews{.pin_ratio = std::numeric_limits<double>::infinity()};

TEST(Saving, TheAliasThatSavesMoreBytesWins) {
  for (const int64_t windows : {1, 3}) {
    Network net;
    const Value x = net.produce({4, 4}, Port::inner());
    for (int64_t row = 0; row < windows; ++row) net.consume(slice(x, {row, 0}, {2, 4}));
    net.consume(concatenate({x, net.produce({4, 4}, Port::inner())}, 1));
    EXPECT_TRUE(copies(net.checked(), {{strides, windows == 1 ? 32 : 64}}));
  }
}

TEST(Saving, SmallViewThatPinsALargeBufferIsCopied) {
  Network net;
  const Value token = slice(net.produce({1024}), {0}, {16});
  net.consume(net.produce({1024}));
  net.consume(token);
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {{pins_memory, 64}}));
  EXPECT_TRUE(schedule.copies.at(0).is_optional);
  EXPECT_EQ(schedule.arena_bytes, 4096 + 64);
  EXPECT_EQ(net.checked(kKeepViews).arena_bytes, 8192);
}

TEST(Saving, SmallEarlyPartThatPinsALargeConcatIsCopied) {
  Network net;
  const Value token = net.produce({16});
  net.consume(net.produce({1024}));
  net.consume(concatenate({token, net.produce({1008})}));
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {{pins_memory, 64}}));
  EXPECT_EQ(schedule.arena_bytes, 4096 + 64);
}

TEST(Saving, PinAwayFromThePeakIsKept) {
  Network net;
  net.consume(net.produce({4096}));
  const Value token = slice(net.produce({1024}), {0}, {16});
  net.consume(net.produce({1024}));
  net.consume(token);
  EXPECT_TRUE(copies(net.checked(), {}));
}

TEST(Saving, ConcatThatExtendsAnEarlierOneSharesItsBuffer) {
  for (const bool repeats_all : {false, true}) {
    Network net;
    std::vector<Value> features{net.produce({1, 4, 2, 2})};
    Value joined = features[0];
    for (int layer = 0; layer < 12; ++layer) {
      features.push_back(net.add({"layer", {joined}, {{f32, {1, 2, 2, 2}}}})[0]);
      joined = repeats_all ? concatenate(features, 1) : concatenate({joined, features.back()}, 1);
    }
    net.consume(joined);
    const Schedule schedule = net.checked();
    EXPECT_TRUE(copies(schedule, {}));
    EXPECT_EQ(schedule.arena_bytes, 28 * 16);
  }
}

TEST(Saving, ShorterConcatIsSharedEvenIfItComesLater) {
  Network net;
  const std::vector<Value> parts{net.produce({3}), net.produce({4}), net.produce({5}), net.produce({6})};
  net.consume(concatenate(parts));
  net.consume(concatenate({parts[1], parts[2]}));
  EXPECT_TRUE(copies(net.checked(), {}));
}

TEST(Saving, SplitThenConcatInOrderMovesNothing) {
  Network net;
  std::vector<Value> parts = split(net.produce({2, 6}), 3, 1);
  net.out(concatenate(parts, 1));
  // As in a YOLO block: both halves, and what a kernel made of the second.
  parts = split(net.produce({1, 8, 4}), 2, 1);
  parts.push_back(net.add({"bottleneck", {parts[1]}, {{f32, {1, 4, 4}}}})[0]);
  net.consume(concatenate(parts, 1));
  EXPECT_TRUE(copies(net.checked(), {}));
}

TEST(Saving, CallersBuffersAreParents) {
  Network net;
  std::vector<Value> results;
  for (const Value& half : split(net.in({8, 4}), 2))
    results.push_back(net.update(net.add({"work", {half}, {{f32, {4, 4}}}})[0]));
  net.out(concatenate(results));
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {}));
  EXPECT_EQ(schedule.arena_bytes, 0);
}

TEST(Saving, ConstantPartIsWrittenOnceIfItsMemoryIsNeverReused) {
  Network net;
  const float token[4] = {1, 2, 3, 4};
  net.consume(concatenate({net.constant("token", {token, {1, 4}}), net.produce({7, 4})}));
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {}));
  ASSERT_EQ(schedule.setup.size(), 1);
  EXPECT_EQ(schedule.copies.at(0).bytes, 16);
}

TEST(Saving, MovesOfConstantsHappenWhilePlanning) {
  Network net;
  const float weights[6] = {1, 2, 3, 4, 5, 6};
  net.consume(transpose(net.constant("weights", {weights, {2, 3}})));
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {}));
  EXPECT_EQ(schedule.arena_bytes, 0);
  const auto* folded = static_cast<const float*>(schedule.constants.at(1));
  EXPECT_EQ(std::vector(folded, folded + 6), (std::vector<float>{1, 4, 2, 5, 3, 6}));
}

TEST(Saving, TransposesStepsBroadcastsAndWindowsAreViews) {
  Network net;
  const Value x = net.produce({4, 6});
  net.consume(transpose(x), Port::any());
  net.consume(slice(x, {3, 0}, {4, 3}, {-1, 2}), Port::any());
  net.consume(broadcast_to(x, {5, 4, 6}), Port::inner());
  net.consume(sliding_windows(x, {3}, {1}), Port::inner());
  net.consume(transpose(x), {"ba"});
  EXPECT_TRUE(copies(net.checked(), {}));
}

TEST(Saving, LenientProducerWritesTransposed) {
  Network net;
  net.out(transpose(net.produce({4, 6}, Port::any())));
  EXPECT_TRUE(copies(net.checked(), {}));
}

TEST(Saving, LenientConcatTakesTheStridesThatItsPartsNeed) {
  Network net;
  const Port padded_rows{.strides = {Stride::aligned(64), Stride::compact()}};
  net.consume(concatenate({net.produce({2, 5}, padded_rows), net.produce({3, 5}, padded_rows)}),
              Port::inner());
  EXPECT_TRUE(copies(net.checked(), {}));
}

TEST(Saving, PadMovesItsBorderAlone) {
  for (const PadMode mode : {PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::wrap}) {
    Network net;
    net.out(pad(net.produce({6, 6}, Port::inner()), {{1, 1}}, mode));
    const Schedule schedule = net.checked();
    EXPECT_TRUE(copies(schedule, {{border, 4 * 28}}));
    EXPECT_EQ(count_moves(schedule), 1);
  }
}

TEST(Saving, WindowsOfAPadShareOnePaddedTensor) {
  Network net;
  net.consume(sliding_windows(pad(net.in({6, 6}), {{1, 1}}), {3, 3}, {0, 1}), Port::any());
  const Schedule schedule = net.checked();
  EXPECT_EQ(schedule.copied_bytes, 4 * 64);
}

TEST(Saving, ReorderIsSharedBetweenConsumers) {
  Network net;
  const Value x = net.produce({1, 3, 4, 5});
  net.consume(x, Port::inner("nhwc"));
  net.consume(x, {"nhwc"});
  net.consume(reorder(x, "nhwc"), {"nhwc"});
  EXPECT_TRUE(copies(net.checked(), {{layout, 240}}));
}

TEST(Saving, WhatMustMoveIsFusedAcrossTheChain) {
  Network net;
  const Value joined = concatenate({net.produce({4, 3}), net.produce({4, 3})});
  const Value shuffled = reshape(transpose(reshape(joined, {2, 4, 3}), {1, 0, 2}), {8, 3});
  net.consume(astype(slice(shuffled, {4, 0}, {4, 3}), f16));
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {{not_a_view, 24}}));
  EXPECT_EQ(count_moves(schedule), 1);
}

TEST(Saving, LenientProducersWriteIntoAChannelShuffle) {
  for (const int64_t batch : {1, 3}) {
    for (const int64_t groups : {2, 3, 4, 6}) {
      for (const int64_t first : {4, 6}) {
        Network net;
        const Value joined = concatenate({net.produce({batch, first, 5}, Port::inner()),
                                          net.produce({batch, 12 - first, 5}, Port::inner())},
                                         1);
        net.out(reshape(transpose(reshape(joined, {batch, groups, -1, 5}), {0, 2, 1, 3}), joined.shape()));
        // A producer that fills just one group has one stride between its channels.
        const int64_t placed =
            (first * groups == 12 ? first : 0) + ((12 - first) * groups == 12 ? 12 - first : 0);
        EXPECT_EQ(net.checked().copied_bytes, batch * (12 - placed) * 20) << groups << " groups, " << first;
      }
    }
  }
}

TEST(Saving, ReshapedConcatKeepsItsValuesAlongEveryAxis) {
  const std::vector<Dims> shapes{{4, 24}, {2, 2, 24}, {4, 2, 12}, {1, 4, 1, 3, 8}, {8, 12}, {2, 48}, {3, 32}};
  for (const Dims& shape : shapes) {
    for (const int64_t axis : {0, 1, 2}) {
      Network net;
      Dims half{4, 6, 4};
      half[axis] /= 2;
      const Value joined = concatenate({net.produce(half, Port::any()), net.in(half)}, axis);
      net.out(transpose(reshape(joined, shape)));
      EXPECT_GE(net.checked().copied_bytes, 192);
    }
  }
}

TEST(Saving, EqualMovesShareOnePlan) {
  Network net;
  for (const bool is_swapped : {false, true, false}) {
    const Value a = net.produce({4, 4});
    const Value b = net.produce({4, 4});
    net.consume(concatenate({flip(is_swapped ? b : a), transpose(is_swapped ? a : b)}));
  }
  const Schedule schedule = net.checked();
  std::vector<const Plan::Impl*> plans;
  for (const Schedule::Step& step : schedule.steps) {
    if (step.plan) plans.push_back(&step.plan->impl());
  }
  ASSERT_EQ(plans.size(), 3);
  EXPECT_NE(plans[0], plans[1]);
  EXPECT_EQ(plans[0], plans[2]);
}

TEST(Saving, CopiesOfOneSourceAreOneMove) {
  Network net;
  for (const Value& part : split(net.produce({8, 6}), 3, 1)) net.consume(part);
  const Schedule schedule = net.checked();
  EXPECT_TRUE(copies(schedule, {{strides, 192}}));
  EXPECT_EQ(count_moves(schedule), 1);
}

TEST(Saving, CopyNamesItsOriginAndItsReason) {
  Network net;
  const Value a = net.add({"conv", {}, {{f32, {2, 3}}}})[0];
  net.consume(net.label(concatenate({a, net.produce({2, 5}, Port::any())}, 1), "join", {{"batch", "3"}}));
  const Schedule schedule = net.checked();
  ASSERT_EQ(schedule.copies.size(), 1);
  const Schedule::Copy& copy = schedule.copies[0];
  EXPECT_EQ(copy.origin, "join");
  EXPECT_EQ(copy.operation, "concatenate");
  EXPECT_EQ(copy.tags, (Tags{{"batch", "3"}}));
  EXPECT_EQ(copy.explanation,
            "'conv' writes 'conv' with compact strides, but as a view it would have (32, 4)");
  EXPECT_EQ(schedule.tensors[copy.tensor].name, "join");
  EXPECT_EQ(schedule.steps[copy.step].kernel, -1);
}

TEST(Saving, CopyIsBlamedOnWhatBreaksTheAlias) {
  Network net;
  const Value joined = net.label(concatenate({net.produce({4, 6}), net.produce({4, 6})}), "join");
  net.consume(net.label(transpose(joined), "turn"));
  EXPECT_EQ(net.checked().copies.at(0).origin, "turn");

  // These halves would be views, if the producers could write into the concat.
  Network head;
  for (const Value& half : split(concatenate({head.produce({4, 6}), head.produce({4, 2})}, 1), 2))
    head.consume(half);
  EXPECT_TRUE(copies(head.checked(), {{strides, 128}}));
}

TEST(FastMemory, CopyAfterTheProducerIsDroppedIfTheWholeTreeFits) {
  Network net;
  const Value a = net.add({"eager", {}, {{.dtype = f32, .shape = {16}, .prefers_fast = true}}})[0];
  net.consume(concatenate({a, net.produce({48})}));

  const Schedule whole = net.checked({.fast_capacity = 256});
  EXPECT_TRUE(copies(whole, {}));
  EXPECT_EQ(whole.fast_bytes, 256);
  EXPECT_EQ(whole.arena_bytes, 0);

  const Schedule split = net.checked({.fast_capacity = 255});
  EXPECT_TRUE(copies(split, {{fast_memory, 64}}));
  EXPECT_TRUE(split.copies.at(0).is_optional);
  EXPECT_EQ(split.fast_bytes, 64);

  const Schedule none = net.checked({.fast_capacity = 63});
  EXPECT_TRUE(copies(none, {}));
  EXPECT_EQ(none.fast_bytes, 0);
}

TEST(FastMemory, IsReusedAndHoldsScratch) {
  Network net;
  for (int i = 0; i < 3; ++i)
    net.consume(net.add({"eager", {}, {{f32, {16}, {}, {}, true}}, {}, {64, 1, true}})[0]);
  const Schedule schedule = net.checked({.fast_capacity = 128});
  EXPECT_EQ(schedule.fast_bytes, 128);
  EXPECT_EQ(schedule.arena_bytes, 0);
}

}  // namespace
}  // namespace restride::test
