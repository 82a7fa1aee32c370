// Seeded random chains against the reference. RESTRIDE_TEST_SEED sets the first seed and RESTRIDE_TEST_CHAINS
// the number of chains:
//
//     RESTRIDE_TEST_CHAINS=1000000 restride_tests --gtest_filter=RandomChains.Tiny
#include "support/random_chain.h"

#include <cstdlib>

#include "support/check.h"
#include "support/crash_note.h"

namespace restride::test {
namespace {

uint64_t setting(const char* variable, uint64_t otherwise) {
  const char* value = std::getenv(variable);
  return value == nullptr ? otherwise : std::stoull(value);
}

void check_chains(uint64_t default_count, int64_t max_bytes, int max_operations) {
  constexpr int kMaxFailures = 3;
  const uint64_t first = setting("RESTRIDE_TEST_SEED", 0);
  const uint64_t count = setting("RESTRIDE_TEST_CHAINS", default_count);
  int failures = 0;
  uint64_t cut = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const std::string repro = "RESTRIDE_TEST_SEED=" + std::to_string(seed) + " RESTRIDE_TEST_CHAINS=1";
    const CrashNote note(repro);
    testing::AssertionResult result = testing::AssertionFailure();
    try {
      const RandomChain chain = random_chain(seed, max_bytes, max_operations);
      result = matches_reference(chain.results, {chain.outputs, std::nullopt});
      if (result && plan_of(chain.results).passes() > 1) ++cut;
    } catch (const std::exception& error) {
      result << error.what();
    }
    EXPECT_TRUE(result) << repro;
    if (!result && ++failures == kMaxFailures) return;
  }
  // A compiler that cut everywhere would get every value right.
  EXPECT_LE(cut, 3 + count / 10) << "of " << count << " chains needed more than one pass";
}

TEST(RandomChains, OneOperation) { check_chains(3000, 8 << 10, 1); }
TEST(RandomChains, Tiny) { check_chains(10000, 1 << 10, 6); }
TEST(RandomChains, Long) { check_chains(2000, 1 << 10, 20); }
TEST(RandomChains, ReachingVectorKernels) { check_chains(1500, 80 << 10, 4); }
TEST(RandomChains, SharedBetweenThreads) { check_chains(80, 3 << 20, 3); }

}  // namespace
}  // namespace restride::test
