#include "restride/pack.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>

#include "packing/instances.h"
#include "restride/error.h"

namespace restride::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr int64_t kMin = std::numeric_limits<int64_t>::min();
constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
// No verdict here depends on the clock.
constexpr double kNoLimit = std::numeric_limits<double>::infinity();
const PackOptions kLowest{.capacity = {}, .time_limit = kNoLimit};
const PackOptions kGreedyOnly{.capacity = {}, .time_limit = 0};

/// The arena's size, after checking the packing.
int64_t packed_bytes(const Buffers& buffers, const PackOptions& options = kLowest) {
  const std::vector<int64_t> offsets = pack(buffers, options);
  EXPECT_EQ(find_fault(buffers, offsets, options.capacity), "");
  return arena_bytes(buffers, offsets);
}

double over_bound(const Buffers& buffers, const PackOptions& options = kLowest) {
  return static_cast<double>(packed_bytes(buffers, options)) / static_cast<double>(peak_live_bytes(buffers));
}

void expect_error(const Buffers& buffers, const PackOptions& options, const std::string& message) {
  EXPECT_THAT([&] { pack(buffers, options); }, ThrowsMessage<Error>(HasSubstr(message)));
}

TEST(PeakLiveBytes, LifetimesAreHalfOpen) {
  EXPECT_EQ(peak_live_bytes({}), 0);
  EXPECT_EQ(peak_live_bytes({{0, 2, 10}, {2, 4, 7}}), 10);
  EXPECT_EQ(peak_live_bytes({{0, 3, 10}, {2, 4, 7, 64}}), 17);
  EXPECT_EQ(peak_live_bytes({{0, 3, 10}, {1, 1, 99}}), 10);
}

TEST(Pack, BuffersThatTakeNoRoomGetOffsetZero) {
  EXPECT_TRUE(pack({}, {.capacity = 0}).empty());
  EXPECT_THAT(pack({{0, 4, 0}, {2, 2, 99}, {0, 4, 8}}, {.capacity = 8}), ElementsAre(0, 0, 0));
}

TEST(Pack, ReusesMemoryWhenALifeEnds) { EXPECT_THAT(pack({{0, 2, 10}, {2, 4, 10}}), ElementsAre(0, 0)); }

TEST(Pack, TheTopBufferNeedsNoPadding) {
  EXPECT_THAT(pack({{0, 1, 1, 64}, {0, 1, 64, 64}, {0, 1, 63, 64}}, {.capacity = 129})[0], 128);
}

TEST(Pack, TakesExtremeValues) {
  constexpr int64_t huge = int64_t{1} << 58;
  EXPECT_EQ(packed_bytes({{kMin, kMax, huge}, {kMin, 0, huge}, {-1, kMax, huge}}), 3 * huge);
  EXPECT_EQ(packed_bytes({{0, 1, 5}}, {.capacity = kMax}), 5);
  // The alignments have no common multiple within 64 bits.
  EXPECT_EQ(packed_bytes({{0, 2, 1, huge + 1}, {1, 3, 1, huge - 1}}, {.capacity = huge}), huge);
}

TEST(Pack, RejectsBadInput) {
  expect_error({{0, 1, 1}, {0, 1, -3}}, {}, "pack: buffer 1 has size -3");
  expect_error({{5, 4, 1}}, {}, "pack: buffer 0 has upper 4 below its lower 5");
  expect_error({{0, 1, 1, 0}}, {}, "pack: buffer 0 has alignment 0");
  expect_error({{0, 1, kMax}}, {}, "2^61");
  expect_error({{0, 1, 1, kMax}}, {}, "2^61");
  expect_error({{0, 1, int64_t{1} << 60}, {0, 1, int64_t{1} << 60}}, {}, "with buffer 1");
  expect_error({}, {.capacity = -1}, "pack: capacity is -1");
  expect_error({}, {.capacity = {}, .time_limit = -1}, "pack: time_limit is -1");
  expect_error({}, {.capacity = {}, .time_limit = std::nan("")}, "pack: time_limit is nan");
  EXPECT_THAT([] { peak_live_bytes({{0, 1, -3}}); },
              ThrowsMessage<Error>(HasSubstr("peak_live_bytes: buffer 0 has size -3")));
}

TEST(Pack, SaysWhyNothingFits) {
  expect_error({{0, 2, 6}, {1, 3, 5}}, {.capacity = 10}, "10 bytes exists, as 11 bytes are live at once");
  expect_error({{0, 2, 2, 4}, {1, 3, 2, 4}}, {.capacity = 5},
               "5 bytes exists, as a complete search has proven");
  expect_error(perfect_packing(1, 300, 4096), {.capacity = 4096, .time_limit = 0},
               "time limit of 0 s ran out");
}

TEST(Pack, FindsPerfectPackings) {
  constexpr int64_t side = 4096;
  int beyond_greedy = 0;
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const Buffers buffers = perfect_packing(seed, 20 + 3 * seed, side);
    EXPECT_EQ(packed_bytes(buffers, {side, kNoLimit}), side);
    EXPECT_EQ(packed_bytes(time_reversed(buffers), {side, kNoLimit}), side);
    beyond_greedy += packed_bytes(buffers, kGreedyOnly) > side;
  }
  EXPECT_GE(beyond_greedy, 50);
}

// With pieces missing the search must leave gaps, and a wrong proof of impossibility would show.
TEST(Pack, FindsPerfectPackingsWithPiecesMissing) {
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Buffers buffers = shuffled(perfect_packing(seed, 70, 256), seed);
    buffers.resize(64);
    EXPECT_LE(packed_bytes(buffers, {256, kNoLimit}), 256);
  }
}

// A search that always started afresh would have to get all the stretches right in one attempt.
TEST(Pack, KeepsSolvedStretchesAcrossRestarts) {
  constexpr int64_t side = 4096;
  Buffers buffers;
  for (int stretch = 0; stretch < 20; ++stretch) {
    const int64_t start = stretch * side;
    for (const PackBuffer& piece : perfect_packing(stretch, 200, side)) {
      buffers.push_back({start + piece.lower, start + piece.upper, piece.size});
    }
    buffers.push_back({start + side - 1, start + side + 1, 1});
  }
  EXPECT_EQ(packed_bytes(buffers, {side + 1, kNoLimit}), side + 1);
}

TEST(Pack, ResultDoesNotDependOnTheOrderOfRows) {
  const auto placements = [](const Buffers& buffers) {
    std::vector<std::array<int64_t, 4>> rows;
    for (const int64_t offset : pack(buffers, kLowest)) {
      const PackBuffer& buffer = buffers[rows.size()];
      rows.push_back({buffer.lower, buffer.upper, buffer.size, offset});
    }
    std::ranges::sort(rows);
    return rows;
  };
  for (int seed = 0; seed < 20; ++seed) {
    const Buffers buffers = random_buffers(seed, 100, 30, 1000, {1, 16});
    EXPECT_EQ(placements(buffers), placements(shuffled(buffers, seed))) << "seed " << seed;
  }
}

TEST(Pack, SearchNeverLosesToTheGreedyOrders) {
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Buffers buffers = random_buffers(seed, 1 + seed % 60, 1 + seed % 17, 500, {1, 8, 24, 64});
    EXPECT_LE(packed_bytes(buffers), packed_bytes(buffers, kGreedyOnly));
  }
}

TEST(Pack, NetworksComeWithinTwoPercentOfTheBound) {
  int beyond_greedy = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Buffers buffers = network(seed, 50 + 20 * seed);
    EXPECT_LE(over_bound(buffers), 1.02) << "seed " << seed;
    beyond_greedy += over_bound(buffers, kGreedyOnly) > 1.02;
  }
  EXPECT_GE(beyond_greedy, 3);
}

TEST(Pack, SearchClosesTheGapThatGreedyOrdersLeave) {
  const Buffers buffers = random_buffers(0, 1000, 40, 1 << 20, {64});
  EXPECT_GT(over_bound(buffers, kGreedyOnly), 1.02);
  EXPECT_LE(over_bound(buffers), 1.002);
}

TEST(Pack, HandlesAHundredThousandBuffers) {
  constexpr int count = 100'000;
  EXPECT_LE(over_bound(network(0, count)), 1.02);
  EXPECT_LE(over_bound(random_buffers(0, count, count, 1 << 20, {64}), kGreedyOnly), 1.02);
  Buffers nested;
  for (int i = 0; i < count; ++i) nested.push_back({i, 2 * count - i, 1 + i % 100});
  EXPECT_EQ(packed_bytes(nested), peak_live_bytes(nested));
}

// Each placement is a level of the search, so recursion would overflow the stack here.
TEST(Pack, SearchesAHundredThousandLevelsDeep) {
  Buffers chain = perfect_packing(1, 100, 4096);
  for (int i = 0; i < 100'000; ++i) chain.push_back({4096 + i, 4098 + i, 1 + i % 1000});
  chain.push_back({4095, 4097, 1});
  ASSERT_GT(packed_bytes(chain, kGreedyOnly), 4097);
  EXPECT_EQ(packed_bytes(chain, {4097, kNoLimit}), 4097);
}

}  // namespace
}  // namespace restride::test
