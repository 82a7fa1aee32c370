// A back end's unit of work. Where a piece says what one source contributes, a band says how a stretch of the
// output is filled, so that each line is written once and in order.
#pragma once

#include <optional>
#include <vector>

#include "fuse/program.h"
#include "fuse/segment.h"

namespace restride::fuse {

/// A constant is stored repeated over this many bytes, so that kernels can read it like any other source.
inline constexpr int64_t kPatternBytes = 2048;

/// A pointer that moves through one source as the band's loops step.
struct Stream {
  Place place;
  int64_t offset;
  ByteRange readable;

  bool is_constant() const { return place.space == Space::constant; }
};

struct BandLoop {
  int64_t extent;
  int64_t dst;
  SmallVector<int64_t, 4> src;  // by stream
};

/// Offsets of a row from the first.
struct Row {
  int64_t dst;
  int64_t src;      // the same in every stream
  int targets = 0;  // rows may lie in different outputs
};

/// At each step of its loops, a band writes a few rows, each a sequence of segments. Segments count the bytes
/// of the source type, and destination offsets those after the casts.
struct Band {
  Place target;
  int64_t dst;
  DType source_type;
  Casts casts;
  SmallVector<Stream, 4> streams;
  std::vector<BandLoop> loops;  // outermost first
  Segments segments;
  int64_t row_bytes = 0;
  SmallVector<Row, 4> rows{{0, 0}};
  std::vector<BandLoop> row_loops{};  // that `rows` spells out, from those that it began with

  /// If the innermost loop is followed by part of a step: how far to go back, in the destination and then in
  /// each stream, so that a whole step ends where that part does.
  Dims overlap{};

  /// Source bytes as destination bytes.
  int64_t written(int64_t bytes) const {
    return casts.empty() ? bytes : bytes / source_type.size() * DType(casts.back()).size();
  }
  int64_t steps() const;
  int64_t bytes() const;
  int64_t step_bytes() const { return written(row_bytes) * std::ssize(rows); }
  bool is_single_run() const { return segments.size() == 1 && rows.size() == 1; }
  /// Whether the innermost loop writes on where a row ends.
  bool rows_continue() const { return !loops.empty() && loops.back().dst == written(row_bytes); }

  /// The stride that a loop has in every stream but the constants, if they agree.
  std::optional<int64_t> common_src(const BandLoop& loop) const;
  /// The lowest and highest offset that a stream takes.
  std::pair<int64_t, int64_t> travel(int stream) const;

  void append(Segment segment);
  /// Drops loops of one step and merges those that continue each other.
  void simplify_loops();

  /// Adds a loop of one step if there is none.
  void ensure_a_loop() {
    if (loops.empty()) loops.push_back({1, 0, SmallVector<int64_t, 4>(streams.size())});
  }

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
