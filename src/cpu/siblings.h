#pragma once

#include "cpu/locality.h"

namespace restride::cpu {

/// Bands that do the same thing to neighbouring elements of a source become the rows of one band, so that
/// each line is read once. They come of a split, a take, a roll or a pad along the source's innermost axis.
void join_siblings(std::vector<Band>& bands);

}  // namespace restride::cpu
