#pragma once

#include "cpu/kernels/cursor.h"

namespace restride::cpu {

/// A few steps of one stretch.
struct Batch {
  std::byte* dst;
  int64_t count;
  const std::byte* src[kMaxStreams];
};

/// Calls `visit(batch, next)` for batches of up to `steps` steps. Knowing the next one, across the ends of
/// loops too, is what allows prefetching. The last batch is its own next.
template <class Visit>
void for_each_batch(Cursor& cursor, int64_t steps, Visit visit) {
  int64_t first = 0;
  const auto fetch = [&](Batch& batch) {
    if (first == cursor.count) {
      if (!cursor.next()) return false;
      first = 0;
    }
    batch.dst = cursor.dst + first * cursor.dst_step;
    batch.count = std::min(steps, cursor.count - first);
    for (int64_t s = 0; s < cursor.streams; ++s) batch.src[s] = cursor.src[s] + first * cursor.src_step[s];
    first += batch.count;
    return true;
  };
  Batch batches[2];
  Batch* current = &batches[0];
  Batch* next = &batches[1];
  for (bool has_more = fetch(*current); has_more; std::swap(current, next)) {
    has_more = fetch(*next);
    visit(*current, has_more ? *next : *current);
  }
}

}  // namespace restride::cpu
