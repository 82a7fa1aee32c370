// How a tile, which takes a few steps of each loop of a nest, lies in memory.
#pragma once

#include "cuda/nest.h"

namespace restride::cuda {

/// Memory is moved in sectors of this size, so a smaller gap in a read costs no traffic.
inline constexpr int64_t kSectorBytes = 32;

/// The steps of each loop that one tile takes.
using Box = Dims;

/// The part of a window that a tile touches: `rows` stretches of `length` bytes.
struct Footprint {
  int64_t length;
  int64_t rows = 1;
  /// From the window's begin to that of the first row, if a loop within the row runs backwards.
  int64_t low = 0;
  /// The sum of all distances that the loops move.
  int64_t reach = 0;
  /// The loops that go from row to row.
  Dims row_loops = {};
  /// The loop that would make the rows longer, or -1.
  int64_t next_loop = -1;
};

/// Bytes that one step of a nest reads or writes in one stretch. Each has a cursor in the kernel.
struct Window {
  const Track* track;
  int64_t begin;
  int64_t length;
  /// The unused bytes that a stretch may bridge: a few when reading, none when writing.
  int64_t gap;
  /// Within a stretch, everything lies at a multiple of this.
  int64_t unit;
  /// The loops that move it, by the size of their strides.
  Dims loops;

  Footprint footprint(const Box& box, const Dims& extents) const;
};

/// The windows on one side of a nest, which must outlive them.
struct Side {
  static Side reading(const Nest& nest);
  static Side writing(const Nest& nest);

  /// The one whose shape matters most.
  const Window& principal() const;

  std::vector<Window> windows;
  std::vector<size_t> window_of_copy;
};

/// The bytes from one row to the next in shared memory, at least.
int64_t pitch_of(const Footprint& print);

}  // namespace restride::cuda
