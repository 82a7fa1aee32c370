#pragma once

#include "cuda/sources.h"

namespace restride::cuda {

/// A tile's output lanes, grouped by the source lanes that they share: a 4x4 block of a matrix of bytes, say,
/// or four RGB pixels.
struct Shuffles {
  /// The tile has no cast.
  explicit Shuffles(const Sources& sources);

  std::vector<Shuffle> steps;
  std::vector<ShufflePicks> picks;
  uint32_t lanes_read = 0;
  uint32_t lanes_written = 0;
};

}  // namespace restride::cuda
