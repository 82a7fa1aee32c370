#pragma once

#include "fuse/band.h"

namespace restride::fuse {

/// Regroups a store's pieces by output. Pieces that interleave, such as a row and its padding or the inputs
/// of a narrow concat, come to share their outer loops and lie side by side in one band.
void form_bands(const Program& program, Store store, std::vector<Band>& bands);

}  // namespace restride::fuse
