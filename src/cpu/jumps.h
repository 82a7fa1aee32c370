#pragma once

#include <span>

#include "fuse/band.h"

namespace restride::cpu {

using Jumps = SmallVector<int64_t, 12>;

/// All loops but the innermost, as a `Cursor` reads them.
inline Jumps outer_jumps(std::span<const fuse::BandLoop> loops) {
  Jumps jumps;
  // When a loop steps, those inside it go back to their starts.
  Dims rewind(1 + loops.back().src.size());
  for (size_t i = loops.size() - 1; i-- > 0;) {
    const fuse::BandLoop& loop = loops[i];
    jumps.push_back(loop.extent);
    for (size_t side = 0; side < rewind.size(); ++side) {
      const int64_t stride = side == 0 ? loop.dst : loop.src[side - 1];
      jumps.push_back(stride - rewind[side]);
      rewind[side] += (loop.extent - 1) * stride;
    }
  }
  return jumps;
}

}  // namespace restride::cpu
