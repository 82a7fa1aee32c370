#include "graph/random_graph.h"

#include <cstdlib>
#include <set>

namespace restride::test {
namespace {

constexpr int kShards = 4;

// RESTRIDE_RANDOM_GRAPHS asks for a longer run.
int graph_count() {
  const char* wanted = std::getenv("RESTRIDE_RANDOM_GRAPHS");
  return wanted != nullptr ? std::stoi(wanted) : 4000;
}

Schedule check(const RandomGraph& graph) {
  if (!graph.has_stale_border) return graph.network.checked(graph.options);
  Schedule schedule = graph.network.plan(graph.options);
  validate(graph.network, schedule);
  return schedule;
}

class RandomGraphs : public testing::TestWithParam<int> {};

TEST_P(RandomGraphs, MatchAnAlwaysCopyRunOnAPoisonedArena) {
  std::set<CopyReason> reasons;
  int in_place = 0;
  int setups = 0;
  for (int seed = GetParam(); seed < graph_count() && !HasFailure(); seed += kShards) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const RandomGraph graph(seed);
    Schedule schedule;
    ASSERT_NO_THROW(schedule = check(graph));
    EXPECT_LE(schedule.fast_bytes, graph.options.fast_capacity);
    EXPECT_GE(schedule.arena_bytes, schedule.peak_live_bytes);
    for (const Schedule::Copy& copy : schedule.copies) {
      EXPECT_FALSE(copy.origin.empty() || copy.explanation.empty());
      reasons.insert(copy.reason);
    }
    in_place += count_in_place(schedule);
    setups += static_cast<int>(schedule.setup.size());
  }
  // The generator reaches every decision.
  EXPECT_EQ(reasons.size(), static_cast<size_t>(CopyReason::always_copy));
  EXPECT_GT(in_place, 100);
  EXPECT_GT(setups, 100);
}

INSTANTIATE_TEST_SUITE_P(Shard, RandomGraphs, testing::Range(0, kShards));

TEST(AlwaysCopy, PassesTheValidator) {
  for (int seed = 0; seed < 500; ++seed) {
    const RandomGraph graph(seed);
    const Schedule schedule = graph.network.plan({.always_copy = true});
    ASSERT_NO_THROW(validate(graph.network, schedule)) << "seed " << seed;
    EXPECT_TRUE(schedule.setup.empty());
  }
}

}  // namespace
}  // namespace restride::test
