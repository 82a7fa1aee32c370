// Where the steps of a band read and write, apart from what lies within a row.
#pragma once

#include <optional>
#include <vector>

#include "fuse/program.h"

namespace restride::fuse {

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

  Row operator+(const Row& other) const {
    return {dst + other.dst, src + other.src, targets + other.targets};
  }
  Row operator-(const Row& other) const {
    return {dst - other.dst, src - other.src, targets - other.targets};
  }
};

/// At each step of its loops, a walk writes a few rows. `row_bytes` counts the bytes of the source type, and
/// destination offsets those after the casts.
struct Walk {
  Place target;
  int64_t dst;
  DType source_type;
  Casts casts;
  SmallVector<Stream, 4> streams{};
  std::vector<BandLoop> loops{};  // outermost first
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
  /// Whether the innermost loop writes on where a row ends.
  bool rows_continue() const { return !loops.empty() && loops.back().dst == written(row_bytes); }

  /// The stride that a loop has in every stream but the constants, if they agree.
  std::optional<int64_t> common_src(const BandLoop& loop) const;
  /// The lowest and highest offset that a stream takes.
  std::pair<int64_t, int64_t> travel(int stream) const;
  /// From the first byte that it writes in its own target to the last, but for an `overlap`.
  ByteRange written_range() const;

  /// Adds a loop of one step if there is none.
  void ensure_a_loop() {
    if (loops.empty()) loops.push_back({1, 0, SmallVector<int64_t, 4>(streams.size())});
  }
};

/// Makes the items from `first` on `count` times as many. `moved(item, i)` is an item as it is in repeat i.
template <class Items, class Moved>
void repeat_items(Items& items, size_t first, int64_t count, Moved moved) {
  const size_t end = items.size();
  for (int64_t i = 1; i < count; ++i) {
    for (size_t item = first; item < end; ++item) items.push_back(moved(items[item], i));
  }
}

}  // namespace restride::fuse
