#pragma once

#include "cpu/locality.h"

namespace restride::cpu {

/// Joins bands that do the same for consecutive outputs from neighbouring source elements, as the parts of a
/// narrow split do. Their outermost loop then steps through the outputs, and one kernel can fill them all.
void join_siblings(std::vector<Band>& bands);

}  // namespace restride::cpu
