#pragma once

#include "cpu/move.h"

namespace restride::cpu {

/// Brings together moves whose reads or writes interleave. Returns where each group ends.
std::vector<size_t> gather_related(std::vector<Move>& moves);

}  // namespace restride::cpu
