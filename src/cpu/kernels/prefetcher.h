#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace restride::cpu {

inline constexpr int64_t kLine = 64;

/// Lines that are about to be needed, each as a byte's offset from where one stream will stand.
struct LineGroup {
  static constexpr int kSize = 7;
  int32_t stream;
  int32_t offsets[kSize];
};

/// Fetches lines into the cache a few at a time, so that memory works while the processor does.
class Prefetcher {
 public:
  /// Paces count groups in 4096ths.
  static constexpr int64_t kWholeGroup = 4096;

  /// `streams` must stay as they are meanwhile.
  Prefetcher(std::span<const LineGroup> groups, const std::byte* const* streams, int64_t pace)
      : next_(groups.data()), end_(next_ + groups.size()), streams_(streams), pace_(pace) {}

  /// Call before writing that many lines.
  [[gnu::always_inline]] void keep_pace(int64_t lines) {
    owed_ += lines * pace_;
    for (; owed_ > 0 && next_ != end_; owed_ -= kWholeGroup) fetch_next();
  }

  void finish() {
    while (next_ != end_) fetch_next();
  }

 private:
  [[gnu::always_inline]] void fetch_next() {
    const LineGroup& group = *next_++;
    const std::byte* const base = streams_[group.stream];
    _Pragma("GCC unroll 8") for (const int32_t offset : group.offsets) __builtin_prefetch(base + offset);
  }

  const LineGroup* next_;
  const LineGroup* end_;
  const std::byte* const* streams_;
  int64_t pace_;
  int64_t owed_ = 0;
};

}  // namespace restride::cpu
