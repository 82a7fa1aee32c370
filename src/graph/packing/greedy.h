#pragma once

#include "graph/packing/problem.h"

namespace restride::packing {

/// Builds a packing from the bottom up: the lowest stretch of the skyline takes the first item in `order`
/// that lives within it, or is raised to its lower neighbour if there is none.
Offsets pack_greedily(const Part& part, Order order);

}  // namespace restride::packing
