#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "cpu/kernels/prefetcher.h"
#include "fuse/segment.h"

namespace restride::cpu {

using fuse::kMaxStreams;

/// Every loop has two steps or more, and no tensor has 2^61 bytes.
inline constexpr int kMaxLoops = 64;

/// Walks a loop nest in stretches of its innermost loop. A kernel does `count` steps from `dst` and `src`,
/// and asks for the `next()` stretch; it is inline so that tables stay in registers throughout.
struct Cursor {
  std::byte* dst;
  int64_t dst_step;
  const int64_t* rows;    // from `dst` to each row of a step
  const std::byte** src;  // one for each stream
  const int64_t* src_step;
  int64_t count;

  int64_t streams;
  int64_t remaining = 0;  // steps after this stretch
  int64_t extent = 0;     // of the innermost loop
  // For each outer loop, innermost first: its extent, then how far `dst` and each `src` jump when it steps.
  const int64_t* outer_loops = nullptr;
  int64_t* outer_indices = nullptr;
  // If the innermost loop ends in a short step: how far back `dst` and each `src` go to make it a whole one.
  const int64_t* overlap = nullptr;
  bool has_short_step = false;  // still to come after this stretch
  int64_t before_short_step = 0;
  // For a kernel with long steps to keep going, if the data comes from memory.
  Prefetcher* prefetcher = nullptr;

  [[gnu::always_inline]] bool next() {
    if (has_short_step) {
      has_short_step = false;
      before_short_step = std::exchange(count, 1);
      move_to_short_step(1);
      return true;
    }
    if (remaining == 0) return false;
    if (overlap != nullptr) move_to_short_step(-1);
    const int64_t* loop = outer_loops;
    for (int64_t* index = outer_indices; ++*index == loop[0]; loop += 2 + streams) *index++ = 0;
    dst += loop[1];
    src[0] += loop[2];
    for (int64_t stream = 1; stream < streams; ++stream) src[stream] += loop[2 + stream];
    count = std::min(extent, remaining);
    remaining -= count;
    has_short_step = overlap != nullptr && count == extent;
    return true;
  }

  [[gnu::always_inline]] void move_to_short_step(int64_t direction) {
    dst += direction * (before_short_step * dst_step - overlap[0]);
    for (int64_t stream = 0; stream < streams; ++stream) {
      src[stream] += direction * (before_short_step * src_step[stream] - overlap[1 + stream]);
    }
  }
};

}  // namespace restride::cpu
