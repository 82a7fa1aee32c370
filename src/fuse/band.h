// A back end's unit of work. Where a piece says what one source contributes, a band says how a stretch of the
// output is filled, so that each line is written once and in order.
#pragma once

#include "fuse/segment.h"
#include "fuse/walk.h"

namespace restride::fuse {

/// A constant is stored repeated over this many bytes, so that kernels can read it like any other source.
inline constexpr int64_t kPatternBytes = 2048;

/// A walk whose rows are each the same sequence of segments, `row_bytes` long in all.
struct Band : Walk {
  Segments segments{};

  bool is_single_run() const { return segments.size() == 1 && rows.size() == 1; }

  void append(Segment segment);
  /// Drops loops of one step and merges those that continue each other.
  void simplify_loops();

  /// Makes one loop two, of which the inner has `factor` steps and stays at `loop + 1`. If it has under twice
  /// that many, the inner takes them all. What does not divide goes to `leftovers`, with one `factor` more,
  /// so that no band is left with a sliver. Leftovers get their `row_loops` back as loops.
  void split_loop(size_t loop, int64_t factor, std::vector<Band>& leftovers);
  /// Moves about `factor` steps of the innermost loop into the rows' length. Needs `rows_continue()`.
  void lengthen_rows(int64_t factor, std::vector<Band>& leftovers);
  /// The same for exactly `factor` steps, with no leftovers: what does not divide becomes an `overlap`. After
  /// that the innermost loop must stay as it is.
  void lengthen_rows_with_overlap(int64_t factor);
  /// Moves about `factor` steps of a loop into the number of rows. The loop needs a `common_src`.
  void multiply_rows(size_t loop, int64_t factor, std::vector<Band>& leftovers);
  /// The band with one of its rows alone. Needs `row_loops` to be empty.
  Band only_row(const Row& row) const;
  /// Takes from a loop the step that reads furthest in the first stream.
  void leave_over_highest_step(size_t loop, std::vector<Band>& leftovers);
  /// Runs a loop backwards.
  void reverse_loop(size_t loop);

 private:
  void leave_over(size_t loop, int64_t first, int64_t count, std::vector<Band>& leftovers) const;
  void repeat_segments(const BandLoop& part);
  void skip(const BandLoop& loop, int64_t count);
  BandLoop take_inner_part(size_t loop, int64_t factor, std::vector<Band>& leftovers);
};

}  // namespace restride::fuse
