// The memory that a few steps of a band touch, and fetching it ahead of them.
#pragma once

#include "cpu/kernels/prefetcher.h"
#include "fuse/band.h"

namespace restride::cpu {

using Stretch = fuse::Segment;

/// Stretches of memory, from where the streams stand. Gaps of less than a line count as touched.
class Footprint {
 public:
  Footprint() = default;
  /// Of one step. Constants are left out, and the destination counts as one stream.
  static Footprint reading(const fuse::Band& band);
  static Footprint writing(const fuse::Walk& walk);

  /// Grows to `count` times as many steps, `strides[stream]` apart.
  void repeat(int64_t count, Ints strides);

  std::span<const Stretch> stretches() const { return stretches_; }
  /// The lines that it takes, on average over all alignments.
  int64_t lines() const;
  /// Appends one byte of each line, whatever the alignment. Streams are numbered from `first_stream`.
  void list_lines(int first_stream, std::vector<LineGroup>& groups) const;

 private:
  void merge();

  std::vector<Stretch> stretches_;
};

}  // namespace restride::cpu
