// Descriptions of length n that would take n^2 or 2^n of time or memory if they were followed to the letter.
#include "support/check.h"
#include "support/errors.h"
#include "support/numbers.h"

namespace restride::test {
namespace {

/// Each row as an input of its own, so that no two pieces can merge.
std::vector<Value> rows_of(const Numbers& matrix, int64_t length) {
  std::vector<Value> rows;
  for (size_t at = 0; at < matrix.size(); at += length) rows.emplace_back(ConstView(&matrix[at], {length}));
  return rows;
}

TEST(Proportion, AValueThatGrowsByEachConcatIsCutNowAndThen) {
  const Numbers x = count_to(3000);
  Value grown = full(i32, {0}, 0);
  for (const Value& row : rows_of(x, 1)) grown = restride::concatenate({grown, row});
  const Plan plan({}, {grown});
  EXPECT_GT(plan.passes(), 1);
  EXPECT_LT(plan.passes(), 30);
  Numbers y(x.size());
  plan.run({}, {y.data()});
  EXPECT_TRUE(y == x);
}

TEST(Proportion, AValueOfManyPiecesAndManyUsersIsCutOnce) {
  constexpr int64_t kSide = 1000;
  const Numbers x = count_to(kSide * kSide);
  const Plan plan({}, split(restride::stack(rows_of(x, kSide)), kSide, 1));
  EXPECT_EQ(plan.passes(), 2);
  Numbers y(x.size());
  std::vector<void*> columns;
  for (int64_t i = 0; i < kSide; ++i) columns.push_back(&y[i * kSide]);
  plan.run({}, columns);
  int64_t wrong = 0;
  for (int64_t i = 0; i < kSide * kSide; ++i) wrong += y[i] != i % kSide * kSide + i / kSide ? 1 : 0;
  EXPECT_EQ(wrong, 0);
}

TEST(Proportion, PickingFromManyInterleavedInputsDoesNotSearchThemAll) {
  constexpr int64_t kRows = 2000;
  const Numbers x = count_to(kRows * 3);
  const Shape indices = Random(0).permutation(kRows * 3);
  const Plan plan({}, {take(reshape(restride::stack(rows_of(x, 3), 1), {-1}), indices, 0)});
  EXPECT_EQ(plan.passes(), 2);
  Numbers y(x.size());
  plan.run({}, {y.data()});
  for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], indices[i] % kRows * 3 + indices[i] / kRows);
}

TEST(Proportion, WhatTheChainSpellsOutTakesOnePass) {
  const Numbers x = count_to(20'000);
  std::vector<Value> parts = split(restride::concatenate(rows_of(x, 2)), 5000);
  std::ranges::reverse(parts);
  EXPECT_EQ(Plan({}, {astype(transpose(restride::stack(parts)), f32)}).passes(), 1);
}

TEST(Proportion, EachColumnOfAMatrixCanBeAnOutput) {
  constexpr int64_t kColumns = 20'000;
  const Numbers x = count_to(2 * kColumns);
  Numbers y(x.size());
  std::vector<View> columns;
  for (int64_t i = 0; i < kColumns; ++i)
    columns.emplace_back(&y[i], TensorDesc::strided(i32, {2}, {4 * kColumns}));
  const std::vector<Value> pairs = split(ConstView(x.data(), {2 * kColumns}), kColumns);
  copy(pairs, columns);
  EXPECT_EQ((Numbers{y[7], y[kColumns + 7]}), (Numbers{14, 15}));
  columns[9].data = &y[1234];
  EXPECT_REFUSED(copy(pairs, columns), ErrorKind::value, "outputs 9 and 1234 overlap");
}

TEST(Proportion, ChunkEdgesThatASliceDropsAreNotAllFollowed) {
  const Value x(TensorDesc(u8, {4}));
  Value y = x;
  for (int i = 0; i < 7; ++i) y = tile(y, {64});
  const ChunkedResult result(slice(y, {0}, {8}), {x}, {Chunking{{2, 2}}});
  EXPECT_EQ(result.suggest_chunking(100), (Chunking{{2, 2, 2, 2}}));
}

TEST(Proportion, TheZerosOfUnusedLanesHaveALimit) {
  const Value x(TensorDesc(DType::opaque(INT32_MAX), {3}));
  EXPECT_REFUSED(Plan({x}, {reorder(x, "A2a")}), ErrorKind::value, "unused lanes", "65536 bytes");
}

TEST(Proportion, TheCacheCountsTheElementsThatAStoredPlanOwns) {
  Numbers y = count_to(1 << 18);
  const Plan plan({}, {flip(ConstView(y.data(), {std::ssize(y)}))});
  const PlanSource stored = deserialize_source(serialize(plan));
  clear_plan_cache();
  copy(stored.results[0], View(y.data(), {std::ssize(y)}));
  EXPECT_EQ(y.back(), 0);
  EXPECT_GT(plan_cache_stats().bytes, 1 << 20);
}

}  // namespace
}  // namespace restride::test
