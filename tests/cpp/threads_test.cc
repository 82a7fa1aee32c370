#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "support/errors.h"
#include "support/job.h"

namespace restride::test {
namespace {

template <class Body>
void on_threads(int count, Body body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
}

/// Whether `body` returns true in a child process. A child that hangs is ended by an alarm.
template <class Body>
bool holds_after_fork(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool runs_right_eagerly(const Job& job) {
  const Buffer output(job.y->array.bytes.size());
  copy(job.y->value, View(output.data(), job.y->value.dense_desc()));
  return std::memcmp(output.data(), job.y->array.bytes.data(), output.size()) == 0;
}

TEST(Executors, LargeMovesUseTheHostsAndSmallOnesNone) {
  const Job large = large_job();
  for (const int concurrency : {2, 3, 16, 1000}) {
    ShuffledExecutor executor(concurrency);
    EXPECT_TRUE(large.runs_right({.executor = &executor}));
    EXPECT_GE(executor.tasks_run(), 2);
  }
  const Twin x = input(f32, {8, 16});
  ShuffledExecutor executor(16);
  EXPECT_TRUE((Job{x, flip(x, {1})}.runs_right({.executor = &executor})));
  EXPECT_EQ(executor.tasks_run(), 0);
}

TEST(Executors, TheDefaultRunsEachTaskOnceForConcurrentCallers) {
  on_threads(4, [](int) {
    for (int count = 0; count < 200; ++count) {
      std::vector<std::atomic<int>> calls(count);
      default_executor().run(
          count, [](void* context, int i) { ++static_cast<std::atomic<int>*>(context)[i]; }, calls.data());
      ASSERT_EQ(std::count(calls.begin(), calls.end(), 1), count);
    }
  });
}

TEST(Executors, TheDefaultCanBeResized) {
  const Job job = large_job();
  for (const int count : {1, 8, 2, num_threads()}) {
    set_num_threads(count);
    EXPECT_EQ(num_threads(), count);
    EXPECT_EQ(default_executor().concurrency(), count);
    EXPECT_TRUE(job.runs_right());
  }
  EXPECT_REFUSED(set_num_threads(-3), ErrorKind::value, "set_num_threads", "-3");
}

TEST(Threads, ShareOnePlan) {
  const Job job = large_job();
  on_threads(8, [&](int) {
    for (int round = 0; round < 10; ++round) ASSERT_TRUE(job.runs_right());
  });
}

TEST(Threads, ShareThePlanCacheAndThePool) {
  const Twin x = input(u8, {300, 200, 3});
  std::vector<Job> jobs;
  for (int64_t width = 0; width < 10; ++width) jobs.push_back({x, pad(x, {{width, 1}, {0, 1}, {0, 0}})});
  on_threads(8, [&](int thread) {
    for (int round = 0; round < 300; ++round) {
      ASSERT_TRUE(runs_right_eagerly(jobs[(thread + round) % jobs.size()]));
      if (round % 50 == thread) clear_plan_cache();
      if (round % 70 == thread) empty_pool();
    }
  });
}

TEST(Threads, OwnNeighbouringViews) {
  // A kernel that rewrote a neighbour's bytes with what it had just read would pass every poison check.
  constexpr int kChannels = 3;
  constexpr int64_t kPixels = 5000;
  for (const std::string_view name : available_simd()) {
    const ScopedSimd scope(name);
    Bytes image(kPixels * kChannels);
    on_threads(kChannels, [&](int channel) {
      for (int round = 0; round < 1000; ++round) {
        const Bytes plane(kPixels, static_cast<uint8_t>(round));
        copy(ConstView(plane.data(), {kPixels}),
             View(&image[channel], TensorDesc::strided(u8, {kPixels}, {kChannels})));
        int64_t intact = 0;
        while (intact < kPixels && image[intact * kChannels + channel] == plane[0]) ++intact;
        ASSERT_EQ(intact, kPixels) << name;
      }
    });
  }
}

TEST(Fork, TheChildMakesTheSameLargeCall) {
  const Job job = large_job();
  ASSERT_TRUE(job.runs_right());
  EXPECT_TRUE(holds_after_fork(
      [&] { return job.runs_right() && holds_after_fork([&] { return job.runs_right(); }); }));
  EXPECT_TRUE(job.runs_right());
}

TEST(Fork, WhileAnotherThreadIsMidCall) {
  const Job job = large_job();
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      clear_plan_cache();
      EXPECT_TRUE(runs_right_eagerly(job));
    }
  });
  for (int round = 0; round < 30; ++round)
    ASSERT_TRUE(holds_after_fork([&] { return runs_right_eagerly(job); }));
}

}  // namespace
}  // namespace restride::test
