#pragma once

#include "cpu/locality.h"
#include "cpu/recipe.h"

namespace restride::cpu {

/// Derives byte-permute tables from one step of a band, whose rows must be a vector long or more. Gives
/// nothing if its bytes do not move in the permuter's granules, and may on reaching `cost_to_beat`.
std::optional<Recipe> make_shuffle(const Band& period, const Permuter& permuter, const fuse::Program& program,
                                   double cost_to_beat);

}  // namespace restride::cpu
