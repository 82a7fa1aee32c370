#pragma once

#include "restride/gradient.h"

namespace restride {

Value zeros(DType dtype, Ints shape);

/// A patch that covers a tensor of its own shape.
Patch whole_patch(Value value);

/// The sum of one or more patches in zeros of `shape`. Those that do not overlap are only joined.
Value assemble(Dims shape, std::vector<Patch> patches, Adder& adder);

}  // namespace restride
