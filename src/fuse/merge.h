#pragma once

#include "fuse/piece.h"

namespace restride::fuse {

/// Joins normalized pieces that continue each other, so that a split undone by a concat leaves no trace and
/// evenly spaced copies become a loop. The result is sorted by destination.
void merge(Pieces& pieces);

}  // namespace restride::fuse
