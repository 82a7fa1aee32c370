#pragma once

#include "cpu/batches.h"
#include "cpu/footprint.h"

namespace restride::cpu {

/// What to prefetch for a band that comes from memory, and how early.
struct Lookahead {
  Lookahead() = default;
  Lookahead(const fuse::Band& band, Footprint step_reads, int64_t steps);

  Prefetcher fetch_reads(const Batch& later) const { return {reads.stretches(), later.src, pace}; }

  Footprint reads;  // of a batch
  int batches = 0;
  int64_t pace = 0;
};

/// About `bytes` of steps, such that the last batch of the innermost loop is not much shorter.
int64_t steps_per_batch(const fuse::Band& band, int64_t bytes);

}  // namespace restride::cpu
