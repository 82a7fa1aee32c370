#pragma once

#include "cpu/batches.h"
#include "cpu/footprint.h"

namespace restride::cpu {

/// What to prefetch for a band that comes from memory, and how early.
class Lookahead {
 public:
  Lookahead() = default;
  /// For batches of `steps` steps, with the footprints of one. If a batch is written in several
  /// `passes`, each does its part of the fetching.
  Lookahead(const fuse::Walk& walk, Footprint reads, Footprint writes, int64_t steps, int passes);

  Prefetcher fetch(const Batch& later) const { return {groups_, later.src, pace_}; }

  int batches() const { return batches_; }
  size_t table_bytes() const { return groups_.size() * sizeof(LineGroup); }

 private:
  std::vector<LineGroup> groups_;
  int batches_ = 0;
  int64_t pace_ = 0;
};

/// Small enough that the loads of one batch overlap the stores of the last.
inline constexpr int64_t kBatchBytes = 4096;

/// About `bytes` of steps, such that the last batch of the innermost loop is not much shorter.
int64_t steps_per_batch(const fuse::Walk& walk, int64_t bytes);

}  // namespace restride::cpu
