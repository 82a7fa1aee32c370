#include "cpu/lookahead.h"

#include "tensor/shape.h"

namespace restride::cpu {
namespace {

// What memory delivers in the time that it takes to answer, with room to spare.
constexpr int64_t kLinesAhead = 192;

}  // namespace

Lookahead::Lookahead(const fuse::Walk& walk, Footprint reads, Footprint writes, int64_t steps, int passes) {
  // Nothing comes later than the only batch.
  if (walk.steps() <= steps) return;
  reads.repeat(steps, walk.loops.back().src);
  writes.repeat(steps, std::span(&walk.loops.back().dst, 1));
  reads.list_lines(0, groups_);
  writes.list_lines(static_cast<int>(walk.streams.size()), groups_);
  const int64_t written = ceil_div(steps * walk.step_bytes(), kLine);
  batches_ = static_cast<int>(std::min<int64_t>(
      ceil_div(kLinesAhead, std::max(std::ssize(groups_) * LineGroup::kSize, written)), kMostBatchesAhead));
  pace_ = ceil_div(Prefetcher::kWholeGroup * std::ssize(groups_), written * passes);
}

int64_t steps_per_batch(const fuse::Walk& walk, int64_t bytes) {
  const int64_t extent = walk.loops.back().extent;
  const int64_t most = std::max<int64_t>(bytes / (walk.row_bytes * std::ssize(walk.rows)), 1);
  return ceil_div(extent, ceil_div(extent, most));
}

}  // namespace restride::cpu
