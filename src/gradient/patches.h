#pragma once

#include "restride/gradient.h"

namespace restride {

/// A patch that covers a tensor of its own shape.
Patch whole_patch(Value value);

/// The sum of one or more patches in zeros of `shape`. Those that straight cuts separate are only joined.
Value assemble(const Dims& shape, std::vector<Patch> patches, Adder& adder);

}  // namespace restride
