#pragma once

#include <optional>

#include "cuda/window.h"

namespace restride::cuda {

/// The tile that fits shared memory and gives the longest rows on both sides. Nothing if not even one step
/// fits.
std::optional<Box> choose_box(const Nest& nest, const Side& reads, const Side& writes);

}  // namespace restride::cuda
