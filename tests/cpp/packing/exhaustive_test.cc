// The search prunes by arguments that are easy to get subtly wrong, so its verdicts are compared with those
// of a search that tries every offset.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>

#include "packing/instances.h"
#include "restride/error.h"

namespace restride::test {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

bool can_complete(const Buffers& buffers, int64_t capacity, std::vector<int64_t>& offsets) {
  if (offsets.size() == buffers.size()) return true;
  const PackBuffer& next = buffers[offsets.size()];
  for (int64_t offset = 0; offset + next.size <= capacity; offset += next.alignment) {
    bool vacant = true;
    for (size_t i = 0; vacant && i < offsets.size(); ++i) {
      vacant = buffers[i].upper <= next.lower || next.upper <= buffers[i].lower ||
               offsets[i] + buffers[i].size <= offset || offset + next.size <= offsets[i];
    }
    if (!vacant) continue;
    offsets.push_back(offset);
    if (can_complete(buffers, capacity, offsets)) return true;
    offsets.pop_back();
  }
  return false;
}

int64_t least_capacity(Buffers buffers) {
  std::ranges::sort(buffers, [](const auto& a, const auto& b) { return a.lower < b.lower; });
  std::vector<int64_t> offsets;
  int64_t capacity = peak_live_bytes(buffers);
  while (!can_complete(buffers, capacity, offsets)) ++capacity;
  return capacity;
}

/// `count` buffers that keep `bytes` live at every step, which often leaves no way to fit them into as many.
Buffers saturated(uint64_t seed, int count, int64_t bytes, Ints alignments) {
  Dice dice(seed);
  Buffers buffers;
  for (int64_t step = 0;; ++step) {
    int64_t vacant = bytes;
    for (const PackBuffer& buffer : buffers) vacant -= buffer.upper > step ? buffer.size : 0;
    while (vacant > 0) {
      const int64_t size = std::min(vacant, dice.roll(1, bytes * 2 / 3));
      const int64_t alignment = alignments[dice.roll(0, std::ssize(alignments) - 1)];
      buffers.push_back({step, step + dice.roll(1, 4), size, alignment});
      if (std::ssize(buffers) == count) return buffers;
      vacant -= size;
    }
  }
}

/// How many problems took each path, lest the greedy orders and the bound settle them all.
struct Tally {
  int found_by_search = 0;
  int refuted_by_search = 0;
};

void expect_exact(const Buffers& buffers, Tally& tally) {
  const int64_t least = least_capacity(buffers);
  ASSERT_EQ(find_fault(buffers, pack(buffers, {least, kNoLimit}), least), "");
  ASSERT_THAT([&] { pack(buffers, {least - 1, kNoLimit}); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("no packing")));
  ASSERT_EQ(find_fault(buffers, pack(buffers)), "");
  tally.found_by_search += arena_bytes(buffers, pack(buffers, {.capacity = {}, .time_limit = 0})) > least;
  tally.refuted_by_search += least > peak_live_bytes(buffers);
}

void expect_exact_on_many(int problems, int count, int64_t bytes, Ints alignments) {
  Tally tally;
  for (int seed = 0; seed < problems; ++seed) {
    ASSERT_NO_FATAL_FAILURE(expect_exact(saturated(seed, count, bytes, alignments), tally))
        << "seed " << seed;
  }
  EXPECT_GE(tally.found_by_search, 20);
  EXPECT_GE(tally.refuted_by_search, 20);
}

TEST(PackExhaustive, Unaligned) { expect_exact_on_many(4000, 20, 8, {1}); }
TEST(PackExhaustive, OneAlignment) { expect_exact_on_many(2000, 10, 14, {4}); }
TEST(PackExhaustive, PowersOfTwo) { expect_exact_on_many(2000, 10, 10, {1, 2, 4}); }
TEST(PackExhaustive, PaddedAndMixed) { expect_exact_on_many(2000, 10, 14, {2, 4, 8}); }
TEST(PackExhaustive, CoprimeAlignments) { expect_exact_on_many(2000, 10, 10, {1, 2, 3}); }

TEST(PackExhaustive, SmallProblemsReachTheOptimumWithoutACapacity) {
  for (int seed = 0; seed < 1000; ++seed) {
    const Buffers buffers = saturated(seed, 20, 8, {1});
    ASSERT_EQ(arena_bytes(buffers, pack(buffers, {.capacity = {}, .time_limit = kNoLimit})),
              least_capacity(buffers))
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace restride::test
