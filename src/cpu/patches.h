// Chooses the register tiles for a tile.
#pragma once

#include <optional>

#include "cpu/kernels/kernels.h"

namespace restride::cpu {

struct TileShape {
  int element_size;
  int rows;
  int elements;
  /// The distance from each row to the next in the output, and from each element to the next in the source,
  /// where it is always the same. Otherwise 0.
  int64_t row_pitch = 0, element_pitch = 0;
  /// Whether the last rows are unwanted, and lie on top of the last real one.
  bool has_spare_rows = false;
  /// As in `Patch`.
  bool finishes_lines = false;
};

struct Patching {
  std::vector<Patch> patches;
  /// How many entries of `TileSteps::sources` they read, which may be more than there are elements.
  int64_t sources;
  double cycles;
};

/// The cheapest way, if there is one. With `must_bypass`, each patch has a `bypassing_cover`.
std::optional<Patching> choose_patches(const TileShape& shape, const Kernels& kernels, bool must_bypass);

/// For short rows that follow each other without a gap.
std::optional<Patching> try_interleave(const TileShape& shape, const Kernels& kernels, double cycles_to_beat);
/// For a short `element_pitch`. It reads all of that at each element, be there rows for it or not.
std::optional<Patching> try_deinterleave(const TileShape& shape, const Kernels& kernels,
                                         double cycles_to_beat);

}  // namespace restride::cpu
