// Files are written here from the manual's description of the format, without the library's writer.
#include <map>

#include "restride/serialize.h"
#include "serialize/support.h"
#include "support/errors.h"
#include "support/random_chain.h"
#include "support/stored_plans.h"

namespace restride::test {
namespace {

constexpr size_t kHeader = kPlanHeader.size(), kChecksum = kPlanChecksumBytes;

std::string file_of(const Shape& integers) {
  std::string bytes(kPlanHeader);
  for (const int64_t value : integers) bytes += encoded(value);
  return sealed(bytes);
}

struct StoredRun {
  int64_t to, copies, from, step, count, to_step, copy_step;
};

// A plan from 4 bytes to `extent` bytes.
std::string remap_file(int64_t extent, const std::vector<StoredRun>& runs) {
  Shape integers = {1, 6, 1, 4, 0, 1, 1,      /* two values */ 2, 0, 0, 5,
                    0, 0, 1, 0, 1, 0, extent, std::ssize(runs)};
  for (const StoredRun& run : runs)
    integers.insert(integers.end(),
                    {run.to, run.copies, run.from, run.step, run.count, run.to_step, run.copy_step});
  integers.insert(integers.end(), {/* one result */ 1, 1, 6, 1, extent, 0, 1, 1});
  return file_of(integers);
}

TEST(DamagedPlans, EveryChangedBitAndEveryTruncationIsRefused) {
  const std::string sample = read_sample("version1.plan");
  ASSERT_GT(sample.size(), 100);
  for (size_t at = 0; at < sample.size(); ++at) {
    EXPECT_REFUSED(deserialize(sample.substr(0, at)), ErrorKind::value, "deserialize: ");
    if (at >= kHeader && at < sample.size() - kChecksum) {
      EXPECT_REFUSED(deserialize(sealed(sample.substr(0, at))), ErrorKind::value, "invalid before byte");
    }
    for (int bit = 0; bit < 8; ++bit) {
      std::string damaged = sample;
      damaged[at] = static_cast<char>(damaged[at] ^ 1 << bit);
      EXPECT_REFUSED(deserialize(damaged), ErrorKind::value, "deserialize: ");
    }
  }
}

TEST(DamagedPlans, TheMessageSaysWhatIsWrong) {
  std::string newer = read_sample("version1.plan");
  newer.at(kHeader - 2) = 99;
  EXPECT_REFUSED(deserialize(newer), ErrorKind::value, "format version 99", "upgrade");
  EXPECT_REFUSED(deserialize("\x93NUMPY"), ErrorKind::value, "not a stored plan");
  EXPECT_REFUSED(deserialize(file_of({0, 0, 0, 0})), ErrorKind::value, "more bytes follow");
  EXPECT_REFUSED(deserialize(file_of({INT64_MAX})), ErrorKind::value, "cannot follow");
  EXPECT_REFUSED(deserialize(file_of({0, 1, 8})), ErrorKind::value, "record: 8");
  EXPECT_REFUSED(deserialize(file_of({0, 1, 3, 0, 0, 1, 0})), ErrorKind::value,
                 "value: 0");  // its own operand
  EXPECT_REFUSED(deserialize(remap_file(4, {{0, 1, 1, 1, 4, 1, 1}})), ErrorKind::value, "reads outside");
  EXPECT_REFUSED(deserialize(remap_file(4, {{1, 1, 0, 1, 4, 1, 1}})), ErrorKind::value, "writes outside");
  EXPECT_REFUSED(deserialize(remap_file(5, {{0, 1, 0, 1, 4, 1, 1}})), ErrorKind::value, "exactly once");
  EXPECT_REFUSED(deserialize(remap_file(4, {{0, 1, 0, INT64_MIN, 4, 1, 1}})), ErrorKind::value,
                 "reads outside");
}

TEST(DamagedPlans, ARemapIsTakenOnlyIfItWritesEachElementOnce) {
  Random random(0);
  int taken = 0;
  for (int trial = 0; trial < 60000; ++trial) {
    std::vector<StoredRun> runs(random.between(1, 3));
    std::multimap<int64_t, int64_t> sources;
    for (StoredRun& run : runs) {
      run = {random.between(0, 3), random.between(1, 2), random.between(0, 3), random.pick({-1, 1, 1, 2}),
             random.between(1, 2), random.between(1, 3), random.between(1, 3)};
      for (int64_t i = 0; i < run.count * run.copies; ++i) {
        sources.emplace(run.to + i % run.count * run.to_step + i / run.count * run.copy_step,
                        run.from + i % run.count * run.step);
      }
    }
    const Bytes x = {10, 11, 12, 13};
    Bytes y(sources.size());
    try {
      deserialize(remap_file(std::ssize(y), runs)).run({x.data()}, {y.data()});
    } catch (const Error&) {
      continue;
    }
    ++taken;
    for (int64_t next = 0; const auto& [to, from] : sources) {
      ASSERT_EQ(to, next++) << "trial " << trial;
      ASSERT_EQ(y[to], x.at(from)) << "trial " << trial;
    }
  }
  EXPECT_GT(taken, 1000);
}

TEST(DamagedPlans, WithAGoodChecksumTheyAreRefusedOrStayInBounds) {
  int ran = 0, refused = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const std::string stored = serialize(plan_of(random_chain(seed, 256, 5).results));
    Random random(seed);
    for (int trial = 0; trial < 100; ++trial) {
      std::string bytes = stored.substr(0, stored.size() - kChecksum);
      for (int64_t changes = random.between(1, 2); changes > 0; --changes) {
        const int64_t at = random.between(kHeader, std::ssize(bytes) - 1);
        const auto near = static_cast<char>(bytes[at] + random.pick({-2, -1, 1, 2}));
        bytes.replace(
            at, 1, random.one_in(8) ? std::string(random.between(1, 9), '\xff') + '\1' : std::string{near});
      }
      try {
        ran += run_guarded(deserialize(sealed(bytes)), trial % 2 == 0 ? Position::back : Position::front) ? 1
                                                                                                          : 0;
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(ran, 2000);
  EXPECT_GT(refused, 2000);
}

}  // namespace
}  // namespace restride::test
