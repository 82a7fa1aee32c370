#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "fuse/segment.h"

namespace restride::cpu {

inline constexpr int64_t kLine = 64;

using Stretch = fuse::Segment;

/// Fetches some stretches into the cache a few lines at a time, so that memory is read while it is written.
class Prefetcher {
 public:
  /// Paces count lines in 256ths.
  static constexpr int64_t kWholeLine = 256;

  /// `streams` must stay as they are meanwhile.
  Prefetcher(std::span<const Stretch> stretches, const std::byte* const* streams, int64_t pace)
      : next_(stretches.data()), last_(next_ + stretches.size()), streams_(streams), pace_(pace) {}

  /// Call before writing that many lines.
  [[gnu::always_inline]] void keep_pace(int64_t lines) {
    owed_ += lines * pace_;
    fetch(static_cast<int64_t>(owed_ / kWholeLine * kLine));
    owed_ %= kWholeLine;
  }

  void finish() { fetch(INT64_MAX); }

 private:
  [[gnu::always_inline]] void fetch(int64_t bytes) {
    while (bytes > left_) {
      bytes -= left_;
      fetch_from_stretch(left_);
      if (next_ == last_) return;
      const uintptr_t begin = reinterpret_cast<uintptr_t>(streams_[next_->stream]) + next_->offset;
      at_ = begin & -kLine;
      left_ = static_cast<int64_t>(((begin + next_->length + kLine - 1) & -kLine) - at_);
      ++next_;
    }
    fetch_from_stretch(bytes);
  }

  [[gnu::always_inline]] void fetch_from_stretch(int64_t bytes) {
    left_ -= bytes;
    for (const uintptr_t end = at_ + bytes; at_ != end; at_ += kLine)
      __builtin_prefetch(reinterpret_cast<const void*>(at_));
  }

  const Stretch* next_;
  const Stretch* last_;
  const std::byte* const* streams_;
  uintptr_t at_ = 0;
  int64_t left_ = 0;  // of the stretch that `at_` is in
  int64_t pace_;
  uint64_t owed_ = 0;
};

}  // namespace restride::cpu
