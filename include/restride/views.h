// For front ends whose arrays have views, and which must know how a view that they deferred would lie.
#pragma once

#include "restride/value.h"

namespace restride {

/// The strides of `view` if `base`, from which it was derived, had `base_strides`. The steps between them may
/// slice, flip, transpose, broadcast and reshape. As in NumPy, a step that strides cannot express makes a
/// row-major copy.
RESTRIDE_API Dims view_strides(const Value& view, const Value& base, Ints base_strides);

}  // namespace restride
