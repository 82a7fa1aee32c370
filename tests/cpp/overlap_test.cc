#include <algorithm>

#include "restride/restride.h"
#include "support/errors.h"
#include "support/numbers.h"

namespace restride {
namespace {

using test::count_to;
using test::Numbers;

View every(int64_t step, int32_t* first, int64_t count) {
  return {first, TensorDesc::strided(i32, {count}, {4 * step})};
}

TEST(Overlap, HalvesSwapInPlaceAtAnySize) {
  for (const int64_t size : {4, 1000, 3'000'000}) {
    Numbers b = count_to(size), expected = b;
    std::rotate(expected.begin(), expected.begin() + size / 2, expected.end());
    const View all(b.data(), {size});
    const std::vector<Value> halves = split(all, 2);
    copy(concatenate({halves[1], halves[0]}), all);
    EXPECT_TRUE(b == expected) << size;
  }
}

TEST(Overlap, APlanDecidesOnEachRun) {
  const Value x(TensorDesc(i32, {3, 3}));
  const Plan plan({x}, {transpose(x)});
  Numbers a = count_to(17);
  plan.run({a.data()}, {a.data()});
  EXPECT_EQ(a, (Numbers{0, 3, 6, 1, 4, 7, 2, 5, 8, 9, 10, 11, 12, 13, 14, 15, 16}));
  plan.run({a.data()}, {&a[8]});  // shares one element
  EXPECT_EQ(a, (Numbers{0, 3, 6, 1, 4, 7, 2, 5, 0, 1, 2, 3, 4, 5, 6, 7, 8}));
}

TEST(Overlap, TwoTensorsExchangeTheirContents) {
  Numbers a = count_to(6);
  const View evens = every(2, &a[0], 3), odds_backwards = every(-2, &a[5], 3);
  copy({evens, odds_backwards}, {odds_backwards, evens});
  EXPECT_EQ(a, (Numbers{5, 4, 3, 2, 1, 0}));
}

TEST(Overlap, ATemporaryLeavesTheGapsAlone) {
  Numbers a = count_to(7);
  copy(View(a.data(), {4}), every(2, a.data(), 4));
  EXPECT_EQ(a, (Numbers{0, 1, 1, 3, 2, 5, 3}));
}

TEST(Overlap, InterleavedOutputsAreNotAnOverlap) {
  const Numbers x = count_to(4);
  Numbers y(8);
  const ConstView in(x.data(), {4});
  copy({in, flip(in)}, {every(2, &y[0], 4), every(2, &y[1], 4)});
  EXPECT_EQ(y, (Numbers{0, 3, 1, 2, 2, 1, 3, 0}));

  // Neither stride spans the other axis, yet no two elements meet.
  copy(reshape(ConstView(count_to(6).data(), {6}), {3, 2}),
       View(y.data(), TensorDesc::strided(i32, {3, 2}, {8, 12})));
  EXPECT_EQ(y, (Numbers{0, 3, 2, 1, 4, 3, 3, 5}));
}

TEST(Overlap, OutputsThatShareBytesAreRefusedBeforeAnyWrite) {
  const Numbers x = count_to(4);
  Numbers y(12, -1);
  const ConstView in(x.data(), {4});
  for (const int64_t stride : {0, 3, -2}) {
    EXPECT_REFUSED(copy(in, View(&y[4], TensorDesc::strided(i32, {4}, {stride}))), ErrorKind::value,
                   "overlap");
  }
  EXPECT_REFUSED(copy(reshape(in, {2, 2}), View(y.data(), TensorDesc::strided(i32, {2, 2}, {4, 4}))),
                 ErrorKind::value, "overlap");
  EXPECT_REFUSED(copy({in, in}, {every(1, &y[0], 4), every(1, &y[3], 4)}), ErrorKind::value, "overlap");
  EXPECT_REFUSED(copy({in, in}, {every(2, &y[0], 4), every(3, &y[1], 4)}), ErrorKind::value, "overlap");
  EXPECT_EQ(y, Numbers(12, -1));
}

}  // namespace
}  // namespace restride
