// How a band's steps fall on cache lines.
#pragma once

#include "cpu/kernels/kernels.h"
#include "cpu/residence.h"
#include "fuse/band.h"

namespace restride::cpu {

using fuse::Band;
using fuse::BandLoop;
using fuse::kPatternBytes;
using fuse::repeat_items;
using fuse::Row;
using fuse::Stream;
using fuse::Walk;

/// The most that one step of a band may move, unless it is a single run.
inline constexpr int64_t kScratchBytes = 64 << 10;

/// Whether each step reads far from the last, and so touches new lines where a tile would not.
inline bool leaps(const Band& band, int64_t step_lengths = 16) {
  return !band.loops.empty() &&
         std::abs(band.loops.back().src[0]) > step_lengths * std::max(band.step_bytes(), kLine);
}

/// Whether it goes through a few places in order and for long, as the hardware's prefetchers expect.
inline bool is_sequential(const Band& band) {
  constexpr int64_t kLongWay = 4096;
  constexpr size_t kFewPlaces = 4;
  if (band.is_single_run() && band.row_bytes >= kLongWay) return true;
  const BandLoop& inner = band.loops.back();
  // A few long segments are copied in order, however long the row.
  const int64_t longest_step = std::max(8 * kLine, band.segments.size() <= kFewPlaces ? band.row_bytes : 0);
  const auto is_short = [&](int64_t step) { return std::abs(step) <= longest_step; };
  return band.rows_continue() && band.rows.size() <= kFewPlaces && band.streams.size() <= kFewPlaces &&
         inner.extent * inner.dst >= kLongWay && is_short(inner.dst) &&
         std::ranges::all_of(inner.src, is_short);
}

/// The output bytes that the loops from `first_loop` on, and the rows, write without a gap.
inline int64_t written_stretch(const Band& band, size_t first_loop = 0) {
  int64_t stretch = band.written(band.row_bytes);
  for (bool grows = true; grows;) {
    const int64_t before = stretch;
    for (size_t i = band.loops.size(); i-- > first_loop && band.loops[i].dst <= stretch;) {
      const BandLoop& loop = band.loops[i];
      if (loop.dst != stretch) continue;
      stretch *= loop.extent;
      if (i + 1 == band.loops.size() && !band.overlap.empty()) stretch += loop.dst - band.overlap[0];
    }
    for (const BandLoop& loop : band.row_loops) stretch *= loop.dst == stretch ? loop.extent : 1;
    grows = stretch != before;
  }
  return stretch;
}

/// Whether a tile makes just the rows that are wanted: none in between, and none that is wanted twice.
inline bool rows_are_consecutive(const Band& band, int64_t element_size) {
  int64_t next = 0;
  return std::ranges::all_of(
      band.rows, [&](const Row& row) { return row.src == std::exchange(next, next + element_size); });
}

/// Whether every row starts on a line if the target does.
inline bool keeps_line_alignment(const Band& band) {
  const auto is_aligned = [](const auto& step) { return step.dst % kLine == 0; };
  return is_aligned(band) && std::ranges::all_of(band.rows, is_aligned) &&
         std::ranges::all_of(band.loops, is_aligned);
}

/// Counts offsets by the set of L1 that they fall into.
class SetCounts {
 public:
  void add(int64_t offset, int lines = 1) { counts_[static_cast<uint64_t>(offset) / kLine % kSets] += lines; }
  int fullest() const { return std::ranges::max(counts_); }
  /// Whether a good part of `all` crowds into one set, far beyond its ways.
  bool collide(int64_t all) const { return fullest() > 16 && int64_t{3} * fullest() > all; }

 private:
  static constexpr uint64_t kSets = 64;
  int counts_[kSets] = {};
};

/// A row that starts within a line has two lines half written at once.
inline SetCounts sets_of_rows(const Band& band) {
  SetCounts sets;
  for (const Row& row : band.rows) {
    if (row.targets == 0) sets.add(row.dst, row.dst % kLine == 0 ? 1 : 2);
  }
  return sets;
}

inline bool rows_collide(const Band& band) { return sets_of_rows(band).collide(std::ssize(band.rows)); }

inline bool segments_collide(const Band& band) {
  SetCounts sets;
  for (const Segment& segment : band.segments) sets.add(segment.offset);
  return sets.collide(std::ssize(band.segments));
}

}  // namespace restride::cpu
