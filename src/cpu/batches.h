#pragma once

#include "cpu/kernels/cursor.h"

namespace restride::cpu {

/// A few steps of one stretch.
struct Batch {
  std::byte* dst;
  int64_t count;
  const std::byte* src[kMaxStreams + 1];  // and after them `dst`, so that it can be prefetched like one
};

inline constexpr int kMostBatchesAhead = 3;

/// Calls `visit(batch, later)` for batches of up to `steps` steps. `later` comes `ahead` batches on, across
/// the ends of loops too, which is what allows prefetching. Near the end it is the last batch.
template <class Visit>
void for_each_batch(Cursor& cursor, int64_t steps, int ahead, Visit visit) {
  constexpr size_t kRing = kMostBatchesAhead + 1;
  Batch ring[kRing];
  size_t fetched = 0;
  size_t visited = 0;
  for (int64_t first = 0; first < cursor.count || (first = 0, cursor.next());) {
    Batch& batch = ring[fetched++ % kRing];
    batch.dst = cursor.dst + first * cursor.dst_step;
    batch.count = std::min(steps, cursor.count - first);
    for (int64_t s = 0; s < cursor.streams; ++s) batch.src[s] = cursor.src[s] + first * cursor.src_step[s];
    batch.src[cursor.streams] = batch.dst;
    first += batch.count;
    if (fetched > visited + ahead) visit(ring[visited++ % kRing], batch);
  }
  while (visited < fetched) visit(ring[visited++ % kRing], ring[(fetched - 1) % kRing]);
}

}  // namespace restride::cpu
