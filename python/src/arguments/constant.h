// The constants of `pad` and `fill`.
#pragma once

#include "arguments/argument.h"
#include "restride/scalar.h"

namespace restride::python {

/// The element of `type` that is closest to `value`. A value out of the type's range is an error.
Scalar to_constant(const Argument& value, const ElementType& type);

/// The element that NumPy's `array[...] = value` stores, which may wrap around or become infinite.
Scalar to_numpy_constant(nb::handle value, const ElementType& type);

}  // namespace restride::python
