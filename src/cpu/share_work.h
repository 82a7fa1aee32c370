#pragma once

#include <atomic>
#include <chrono>

#include "cpu/kernels/kernels.h"
#include "restride/executor.h"
#include "tensor/shape.h"

namespace restride::cpu {

/// Whether the last call of this function was so recent that more are likely to follow.
inline bool calls_come_in_series() {
  using Clock = std::chrono::steady_clock;
  constexpr auto kLongestPause = std::chrono::microseconds(300);
  static constinit std::atomic<Clock::time_point> last = {};
  const Clock::time_point now = Clock::now();
  return now - last.exchange(now, std::memory_order_relaxed) < kLongestPause;
}

/// Calls `work(begin, end)` for ranges that cover [0, bytes), on as many threads as that much work repays.
///
/// Each thread starts on a share of its own, so that repeated calls find their data in the same core's cache,
/// and then helps with the others, so that nobody waits for a thread that is late or slow.
template <class Work>
void share_work(int64_t bytes, Executor* executor, const Work& work) {
  constexpr int64_t kLeastBytesPerThread = 96 << 10;
  constexpr int64_t kLeastChunkBytes = 64 << 10;
  constexpr int64_t kMostChunkBytes = 4 << 20;
  constexpr int64_t kOwnersBytes = 128 << 10;
  constexpr int64_t kMaxShares = 64;
  // Less work is done before a sleeping thread has repaid the cost of waking it.
  constexpr int64_t kWakingBytes = 1536 << 10;

  int64_t threads = std::min(bytes / kLeastBytesPerThread, kMaxShares);
  if (threads > 1 && executor == nullptr && bytes < kWakingBytes && !calls_come_in_series()) threads = 1;
  if (threads > 1) {
    if (executor == nullptr) executor = &default_executor();
    threads = std::min<int64_t>(threads, executor->concurrency());
  }
  if (threads <= 1) return work(0, bytes);

  struct alignas(kLine) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };
  Share shares[kMaxShares];
  const int64_t share_bytes = ceil_div(bytes, threads);
  for (int64_t i = 0; i < threads; ++i) {
    shares[i].next.store(i * share_bytes, std::memory_order_relaxed);
    shares[i].end = std::min((i + 1) * share_bytes, bytes);
  }

  auto task = [&](int own) {
    for (int64_t i = 0; i < threads; ++i) {
      Share& share = shares[(own + i) % threads];
      // The last chunks are left to their owner, whose cache has them from the call before.
      const int64_t worth_taking = share.end - (i == 0 ? 0 : std::min(kOwnersBytes, share_bytes / 2));
      for (int64_t begin = share.next.load(std::memory_order_relaxed); begin < worth_taking;) {
        // Claiming a chunk waits for all earlier stores, so chunks start large and shrink towards the end.
        const int64_t chunk = std::clamp((share.end - begin) / 2, kLeastChunkBytes, kMostChunkBytes);
        const int64_t end = std::min(begin + chunk, share.end);
        if (!share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
        work(begin, end);
        begin = share.next.load(std::memory_order_relaxed);
      }
    }
  };
  executor->run(
      static_cast<int>(threads),
      [](void* context, int index) { (*static_cast<decltype(task)*>(context))(index); }, &task);
}

}  // namespace restride::cpu
