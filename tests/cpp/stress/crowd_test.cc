// Many threads that make every kind of call at once, while the caches and the pool change under them.
#include <sys/wait.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "stress/calls.h"
#include "support/check.h"

namespace restride::test {
namespace {

class Crowd : public testing::Test {
 protected:
  Crowd() {
    for (Call& call : every_kind_of_call(1000)) calls_.push_back(std::move(call));
  }
  ~Crowd() override {
    set_num_threads(threads_);
    set_pool_limit(pool_limit_);
  }

  void act(Random& random) const {
    const Call& call = calls_[random.between(0, std::ssize(calls_) - 1)];
    EXPECT_TRUE(call.is_right()) << call.name;
    // New shapes, so that plans are evicted while other threads run them.
    for (int i = 0; i < 10; ++i) {
      Bytes filled(random.between(1, 5000));
      fill(View(filled.data(), {std::ssize(filled)}), 7);
      EXPECT_TRUE(filled == Bytes(filled.size(), 7));
    }
    if (random.one_in(300)) clear_plan_cache();
    if (random.one_in(20)) empty_pool();
    if (random.one_in(20)) set_pool_limit(random.pick<size_t>({0, 2 << 20, 64 << 20}));
    if (random.one_in(20)) set_num_threads(random.pick({1, 2, 5}));
  }

  std::vector<Call> calls_ = every_kind_of_call(6);
  const int threads_ = num_threads();
  const size_t pool_limit_ = pool_limit();
};

TEST_F(Crowd, OfSixteenThreads) {
  constexpr int kThreads = 16;
  std::latch start(kThreads);
  std::array<std::jthread, kThreads> threads;
  for (int seed = 0; seed < kThreads; ++seed) {
    threads[seed] = std::jthread([&, seed] {
      Random random(seed);
      start.arrive_and_wait();
      for (int round = 0; round < 60; ++round) act(random);
    });
  }
}

TEST_F(Crowd, ForksAmidCalls) {
  std::array<std::jthread, 3> threads;
  for (int seed = 0; std::jthread& thread : threads) {
    thread = std::jthread([this, random = Random(seed++)](const std::stop_token& stop) mutable {
      while (!stop.stop_requested()) act(random);
    });
  }
  for (size_t round = 0; round < 3 * calls_.size(); ++round) {
    const Call& call = calls_[round % calls_.size()];
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);  // ends a child that hangs
      _exit(call.is_right() ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, 0) << call.name;
  }
}

}  // namespace
}  // namespace restride::test
