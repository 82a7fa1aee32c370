#pragma once

#include <vector>

#include "cuda/kernel/tables.h"

namespace restride::cuda {

/// For each unit of a tile in output order, its offset in the tile's source.
struct Sources {
  /// Marks the padding between output rows.
  static constexpr uint16_t kUnused = UINT16_MAX;

  /// The bytes of output in a unit: an element if there is a cast, else up to a lane.
  uint32_t unit;
  /// As many as whole warps gather.
  std::vector<uint16_t> offsets;
};

}  // namespace restride::cuda
