#pragma once

#include "cpu/move.h"

namespace restride::cpu {

/// Bands start out in output order. Where that would come back to a source line or page only after it has
/// left the cache, this keeps a block of steps in that order, and puts the blocks in source order.
void order_loops(Band& band, const Recipe& recipe, Residence residence, std::vector<Band>& leftovers);

}  // namespace restride::cpu
