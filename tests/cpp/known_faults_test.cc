// Mistakes that other libraries have shipped. The written-out answers hold the reference to account as well.
// Those about overlap, stale plans, huge tensors and `fork` are with the tests of each subject.
#include <limits>

#include "reference/numbers.h"
#include "support/allocations.h"
#include "support/check.h"
#include "support/errors.h"

namespace restride::test {
namespace {

testing::AssertionResult gives(const Twin& y, const std::vector<double>& expected) {
  const std::vector<double> actual = reference::values_of(y->array);
  if (actual != expected)
    return testing::AssertionFailure() << "the reference gives " << testing::PrintToString(actual);
  return matches_reference({y});
}

TEST(KnownFaults, EachPadMode) {
  const Twin x = numbers({1, 2, 3});
  EXPECT_TRUE(gives(pad(x, {{2, 2}}), {0, 0, 1, 2, 3, 0, 0}));
  EXPECT_TRUE(gives(pad(x, {{2, 2}}, PadMode::edge), {1, 1, 1, 2, 3, 3, 3}));
  EXPECT_TRUE(gives(pad(x, {{2, 2}}, PadMode::reflect), {3, 2, 1, 2, 3, 2, 1}));
  EXPECT_TRUE(gives(pad(x, {{2, 2}}, PadMode::symmetric), {2, 1, 1, 2, 3, 3, 2}));
  EXPECT_TRUE(gives(pad(x, {{2, 2}}, PadMode::wrap), {2, 3, 1, 2, 3, 1, 2}));
}

TEST(KnownFaults, PadsWiderThanTheAxis) {
  EXPECT_TRUE(gives(pad(numbers({1, 2}), {{2, 0}}, PadMode::reflect), {1, 2, 1, 2}));
  EXPECT_TRUE(gives(pad(numbers({7}), {{2, 1}}, PadMode::reflect), {7, 7, 7, 7}));
  EXPECT_TRUE(gives(pad(numbers({1, 2}), {{0, 5}}, PadMode::symmetric), {1, 2, 2, 1, 1, 2, 2}));
  EXPECT_TRUE(gives(pad(numbers({0, 1, 2, 3}), {{5, 2}}, PadMode::wrap), {3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1}));
}

TEST(KnownFaults, NegativeWidthsCropFirst) {
  const Twin x = numbers({0, 1, 2, 3});
  EXPECT_TRUE(gives(pad(x, {{-3, 3}}, PadMode::reflect), {3, 3, 3, 3}));
  EXPECT_TRUE(gives(pad(x, {{-2, 3}}, PadMode::wrap), {2, 3, 2, 3, 2}));
}

TEST(KnownFaults, ConsecutivePadsDoNotAdd) {
  EXPECT_TRUE(gives(pad(pad(numbers({1, 2, 3}), {{0, -1}}), {{0, 1}}), {1, 2, 0}));
}

TEST(KnownFaults, TheLaterAxisWinsTheCorners) {
  const Twin x = reshape(numbers({9}), {1, 1});
  EXPECT_TRUE(gives(pad_with(x, {{1, 1}}, {1.0, 2.0, 3.0, 4.0}), {3, 1, 4, 3, 9, 4, 3, 2, 4}));
}

TEST(KnownFaults, SplitAndConcatenateDoNotCancel) {
  const Twins parts = split_sizes(numbers({0, 1, 2, 3, 4, 5, 6}), {2, 2, 3}, 0);
  EXPECT_TRUE(gives(concatenate({parts[1], parts[0], parts[2]}, 0), {2, 3, 0, 1, 4, 5, 6}));
}

TEST(KnownFaults, TheTwoDepthOrdersDiffer) {
  const Twin x = reshape(numbers({0, 1, 2, 3, 4, 5, 6, 7}), {1, 8, 1, 1});
  EXPECT_TRUE(gives(depth_to_space(x, 2, DepthOrder::dcr), {0, 2, 4, 6, 1, 3, 5, 7}));
  EXPECT_TRUE(gives(depth_to_space(x, 2, DepthOrder::crd), {0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(gives(space_to_depth(reshape(x, {1, 2, 2, 2}), 2, DepthOrder::dcr), {0, 4, 1, 5, 2, 6, 3, 7}));
}

TEST(KnownFaults, ExtremeSteps) {
  using Limits = std::numeric_limits<int64_t>;
  const Twin x = numbers({0, 1, 2, 3});
  EXPECT_TRUE(gives(index(x, {Range{.step = Limits::max()}}), {0}));
  EXPECT_TRUE(gives(index(x, {Range{.step = Limits::min()}}), {3}));
  EXPECT_TRUE(gives(index(x, {Range{Limits::max(), Limits::min(), -2}}), {3, 1}));
  EXPECT_TRUE(gives(roll(x, {Limits::max()}, {0}), {1, 2, 3, 0}));
  EXPECT_TRUE(gives(roll(x, {Limits::min()}, {0}), {0, 1, 2, 3}));
}

TEST(KnownFaults, EmptyTensors) {
  const Twin joined = concatenate({input(f32, {2, 3}), input(f32, {2, 0})}, 1);
  EXPECT_EQ(joined->array.shape, (Shape{2, 3}));
  const Twin rolled = roll(input(f32, {0, 3}), {10}, {0});
  EXPECT_EQ(rolled->array.shape, (Shape{0, 3}));
  EXPECT_TRUE(matches_reference({joined, rolled, roll(rolled, 10)}));
  EXPECT_TRUE(gives(pad(numbers({}), {{1, 2}}, 5.0), {5, 5, 5}));
}

TEST(KnownFaults, MismatchedAndOverflowingShapes) {
  const Value a(TensorDesc(f32, {1, 2}));
  const Value b(TensorDesc(f32, {1, 5}));
  EXPECT_REFUSED(restride::concatenate({a, b}, 0), ErrorKind::value, "concatenate", "(1, 2)", "(1, 5)");
  EXPECT_THROW(TensorDesc(f32, {(int64_t{1} << 62) + 2}), Error);
  EXPECT_THROW(restride::pad(a, {{0, 0}, {0, int64_t{1} << 62}}), Error);
}

TEST(KnownFaults, BlockedChannelsThatDoNotFillTheirBlocks) {
  for (const char* layout : {"nChw8c", "nChw16c"}) {
    const Twin a = input(f32, {2, 24, 3, 5}, {layout});
    const Twin b = input(f32, {2, 24, 3, 5}, {layout}, 1);
    EXPECT_TRUE(matches_reference({concatenate({a, b}, 1)}));
  }
  EXPECT_TRUE(matches_reference({reorder(input(f32, {1, 17, 9, 5}, {"nChw16c"}), "nChw8c")}));
}

TEST(KnownFaults, UnusedLanesAreZeroWhateverThePadValue) {
  const std::vector<float> x = {1, 2, 3};
  std::vector<float> y(8, std::numeric_limits<float>::quiet_NaN());
  copy(restride::pad(ConstView(x.data(), {1, 3, 1, 1}), {{0, 0}, {1, 1}, {0, 0}, {0, 0}}, 9),
       View(y.data(), {1, 5, 1, 1}, "nChw8c"));
  EXPECT_EQ(y, (std::vector<float>{9, 1, 2, 3, 9, 0, 0, 0}));
}

TEST(KnownFaults, UnusualStrides) {
  EXPECT_TRUE(matches_reference({input(f32, {40, 50}, {.strides = {351, 7}, .shift = 1})}));
  const Storage never_stepped{.strides = {int64_t{1} << 40, 200, -3, 4}};
  EXPECT_TRUE(matches_reference({input(f32, {1, 40, 1, 50}, never_stepped)}, {{never_stepped}}));
}

TEST(KnownFaults, ThirtyThousandInputs) {
  constexpr int64_t kCount = 30'000;
  std::vector<int32_t> cells(2 * kCount), joined(2 * kCount), expected(2 * kCount);
  std::ranges::iota(cells, 0);
  std::vector<Value> columns;
  for (int64_t i = 0; i < kCount; ++i) {
    const int64_t first = 2 * (i * 7 % kCount);
    columns.emplace_back(ConstView(&cells[first], {2, 1}));
    expected[i] = cells[first];
    expected[kCount + i] = cells[first + 1];
  }
  const Plan plan({}, {restride::concatenate(columns, 1)});
  plan.run({}, {joined.data()});
  EXPECT_EQ(plan.passes(), 1);
  EXPECT_EQ(joined, expected);
}

// Cutting at each of the output's strides in turn could multiply the pieces every time.
TEST(KnownFaults, BlocksThatShareNoFactorCompileInLittleMemory) {
  const Dims shape{2, (1 << 21) - 1};
  const Value x(TensorDesc::strided(u16, shape, "BA16b3a9b",
                                    {2'097'024, 17'179'893'759, -34'359'738'432, 1'099'511'693'312, 2}));
  const TensorDesc y =
      TensorDesc::strided(u16, shape, "BA32b3a7b",
                          {268'435'328, 268'435'328, 4'398'046'511'105, int64_t{1} << 40, -274'877'906'943});
  const int64_t before = allocation_count();
  const Plan plan({x}, {x}, {y});
  EXPECT_LT(allocation_count() - before, 300'000);
}

TEST(KnownFaults, AsManySourcesInOneRowAsABandCanFollow) {
  for (const int64_t count : {247, 248, 249}) {
    Twins columns;
    while (std::ssize(columns) < count) columns.push_back(input(i32, {100, 1}, {}, columns.size()));
    Twin y = concatenate(columns, 1);
    for (int value = 1; value <= 8; ++value) y = pad(y, {{0, 0}, {1, 0}}, static_cast<double>(value));
    EXPECT_TRUE(matches_reference({y}));
  }
}

TEST(KnownFaults, PaddedFieldOfPackedRecords) {
  const Twin field = input(i32, {5, 62, 8}, {.strides = {62 * 8 * 6, 8 * 6, 6}});
  const Twin padded = pad(field, {{0, 0}, {1, 1}, {0, 0}}, double{0x01020304});
  EXPECT_TRUE(matches_reference(split(padded, 8, 2)));
  EXPECT_TRUE(matches_reference({transpose(roll(padded, {3}, {2}), {2, 0, 1})}));
}

TEST(KnownFaults, HighRanks) {
  EXPECT_TRUE(matches_reference({transpose(input(u8, Shape(22, 2)), Random(0).permutation(22))}));
  Shape shape(kMaxRank, 1);
  shape[0] = shape[31] = shape[63] = 3;
  EXPECT_TRUE(
      matches_reference({flip(transpose(input(f32, shape), Random(0).permutation(kMaxRank)), {0, 17, 63})}));
}

}  // namespace
}  // namespace restride::test
