#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace restride::cpu {

/// The most source pointers that one kernel call follows.
inline constexpr int kMaxStreams = 256;

/// Walks a loop nest in stretches of its innermost loop. A kernel does `count` steps from `dst` and `src`,
/// and asks for the `next()` stretch; it is inline so that tables stay in registers throughout.
struct Cursor {
  std::byte* dst;
  int64_t dst_step;
  const std::byte** src;  // one for each stream
  const int64_t* src_step;
  int64_t count;

  int64_t remaining;  // steps after this stretch
  int64_t streams;
  // For each outer loop, innermost first: its extent, then how far `dst` and each `src` jump when it steps.
  const int64_t* outer_loops;
  int64_t* outer_indices;

  [[gnu::always_inline]] bool next() {
    if (remaining == 0) return false;
    const int64_t* loop = outer_loops;
    for (int64_t* index = outer_indices; ++*index == loop[0]; loop += 2 + streams) *index++ = 0;
    dst += loop[1];
    src[0] += loop[2];
    for (int64_t stream = 1; stream < streams; ++stream) src[stream] += loop[2 + stream];
    count = std::min(count, remaining);
    remaining -= count;
    return true;
  }
};

}  // namespace restride::cpu
