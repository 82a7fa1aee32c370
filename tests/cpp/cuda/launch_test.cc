// Passes of many tiles, many jobs and many tensors.
#include <gmock/gmock.h>

#include "cuda/kernel/tables.h"
#include "device_memory.h"
#include "support/check.h"

namespace restride::test {
namespace {

using testing::HasSubstr;

void expect_pass(const Twins& results, const std::string& launches, const std::string& kinds) {
  EXPECT_TRUE(matches_reference(results));
  EXPECT_THAT(plan_of(results).explain(), testing::AllOf(HasSubstr(launches), HasSubstr(kinds)));
}

Twins inputs(int count, DType dtype, const Shape& shape) {
  Twins all;
  while (std::ssize(all) < count) all.push_back(input(dtype, shape, {}, all.size()));
  return all;
}

TEST(Launches, AThousandInputsTakeOne) {
  expect_pass({concatenate(inputs(1000, f32, {3, 50}), 0)}, ", 1 launch of", "% runs");
  expect_pass({concatenate(inputs(1000, u8, {300, 1}), 1)}, ", 1 launch of", "% shuffles");
  expect_pass(split(input(u32, {200, 1000}), 1000, 1), ", 1 launch of", "100% gathers");
}

TEST(Launches, MoreTensorsThanArgumentsTakeSeveral) {
  // Each input of these tests costs three mappings, of which a process has 65,530.
  expect_pass({stack(inputs(cuda::kMostAddresses + 10, u16, {5}), 0)}, ", 2 launches of", "%");
}

TEST(Launches, LongRunsGoStraightThrough) {
  expect_pass({concatenate({input(f16, {7, 127, 128}), input(f16, {7, 1, 128})}, 1)}, "1 launch",
              "100% runs");
  expect_pass({transpose(input(f16, {70, 12, 64}), {1, 0, 2})}, "1 launch", "100% runs");
  expect_pass({slice(input(u8, {90, 1003}), {1, 1}, {88, 1001})}, "1 launch", "100% runs");
  expect_pass({constant(f32, {100'003}, 2.5)}, "1 launch", "100% runs");
}

TEST(Launches, RepeatsOfALongSourceTakeTurns) {
  expect_pass({tile(input(u8, {300, 1001}), {3, 1})}, "1 launch", "100% runs");
  expect_pass({broadcast_to(input(u16, {2, 1, 50'001}), {3, 2, 5, 50'001})}, "1 launch", "100% runs");
}

TEST(Launches, ShortRunsAreGathered) {
  expect_pass({transpose(input(f32, {301, 403}), {1, 0})}, "1 launch", "100% gathers");
  expect_pass({pad(input(f32, {70, 256}), {{0, 0}, {3, 3}}, PadMode::reflect)}, "1 launch", "100% gathers");
}

TEST(Launches, BytesAreShuffledInRegisters) {
  expect_pass({concatenate(inputs(3, u8, {40'001, 1}), 1)}, "1 launch", "100% shuffles");
  expect_pass({transpose(input(u8, {2, 20'011, 3}), {0, 2, 1})}, "1 launch", "100% shuffles");
  expect_pass({transpose(input(u8, {601, 803}), {1, 0})}, "1 launch", "100% shuffles");
  expect_pass({transpose(input(u8, {16, 2100}), {1, 0})}, "1 launch", "100% shuffles");
  expect_pass({rot90(input(u8, {512, 640}), 1, 0, 1)}, "1 launch", "100% shuffles");
  expect_pass({transpose(input(u8, {8, 64, 48, 8}), {3, 2, 1, 0})}, "1 launch", "100% shuffles");
}

TEST(Launches, OutputsOfANarrowSplitShareTheirTiles) {
  // 720,000 bytes are 44 full tiles. Read once for each output, they would be three times as many.
  const Twins parts = split_sizes(input(f32, {30'000, 6}), {1, 3, 2}, 1);
  EXPECT_TRUE(matches_reference(parts));
  EXPECT_THAT(plan_of(parts).explain(), testing::ContainsRegex("1 launch of 4[4-9] blocks"));
}

TEST(Launches, JobsOfUnequalSizeTakeTurns) {
  const Twin x = input(u64, {700, 1100});
  expect_pass({x, transpose(slice(x, {0, 0}, {333, 170}), {1, 0}), slice(x, {5, 5}, {2, 2})}, "1 launch",
              "% gathers");
}

TEST(Launches, EmptyResultsTakeNone) {
  expect_pass({transpose(input(f32, {0, 3}), {1, 0})}, "0 launches", "0 bytes");
}

TEST(Launches, EagerCallsFollowTheOverlapRule) {
  const Twin x = input(u16, {130, 130});
  Bytes bytes = x->array.bytes;
  const Mirror memory(bytes);
  const View view = memory.view(x->value.dense_desc());
  copy(restride::transpose(view), view);
  memory.download();
  EXPECT_EQ(bytes, transpose(x, {1, 0})->array.bytes);
  fill(view, 0x0707);
  memory.download();
  EXPECT_EQ(bytes, Bytes(bytes.size(), 7));
}

}  // namespace
}  // namespace restride::test
