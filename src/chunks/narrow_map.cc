#include "chunks/narrow_map.h"

#include "fuse/piece.h"

namespace restride::chunks {
namespace {

// A run is a piece of up to two loops, which the compiler knows how to clip.
void clip_run(const AxisRun& run, Interval written, std::vector<AxisRun>& clipped) {
  fuse::Piece piece{
      0, run.to, run.from, {{run.count, run.to_step, run.step}, {run.copies, run.copy_step, 0}}};
  fuse::normalize(piece);
  fuse::PieceList inside(SIZE_MAX);
  fuse::clip(piece, written.begin, written.end - 1, inside);
  for (const fuse::Piece& part : inside.pieces) {
    AxisRun& added = clipped.emplace_back(AxisRun{.from = part.src, .to = part.dst - written.begin});
    for (const fuse::Loop& loop : part.loops) {
      if (loop.src == 0) {
        added.copies = loop.extent;
        added.copy_step = loop.dst;
      } else {
        added.step = loop.src;
        added.count = loop.extent;
        added.to_step = loop.dst;
      }
    }
  }
}

// Each interval costs a window of the operand, so gaps are bridged unless they exceed all that is read.
std::vector<Interval> intervals_read(const std::vector<AxisRun>& runs) {
  std::vector<Interval> reads;
  int64_t elements = 0;
  for (const AxisRun& run : runs) {
    if (run.from < 0) continue;
    const int64_t last = run.from + (run.count - 1) * run.step;
    reads.push_back({std::min(run.from, last), std::max(run.from, last) + 1});
    elements += run.count;
  }
  std::ranges::sort(reads, {}, &Interval::begin);
  std::vector<Interval> joined;
  for (const Interval read : reads) {
    if (joined.empty() || read.begin - joined.back().end > elements) joined.push_back(read);
    joined.back().end = std::max(joined.back().end, read.end);
  }
  return joined;
}

}  // namespace

NarrowMap narrow_map(const AxisMap& map, Interval written) {
  NarrowMap narrow{map.axis, {}, {}};
  for (const AxisRun& run : map.runs) clip_run(run, written, narrow.runs);
  narrow.reads = intervals_read(narrow.runs);

  std::vector<int64_t> shifts;
  for (int64_t kept = 0; const Interval read : narrow.reads) {
    shifts.push_back(read.begin - kept);
    kept += read.size();
  }
  for (AxisRun& run : narrow.runs) {
    if (run.from < 0) continue;
    run.from -=
        shifts[std::ranges::upper_bound(narrow.reads, run.from, {}, &Interval::end) - narrow.reads.begin()];
  }
  return narrow;
}

}  // namespace restride::chunks
