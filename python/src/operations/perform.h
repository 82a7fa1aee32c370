// Where every call of an operation starts, in either dialect.
#pragma once

#include "operations/operation.h"

namespace restride::python {

/// Calls one of the package's functions, which gives arrays for arrays and lazy values for lazy ones.
nb::object perform(const Operation& operation, const CallArguments& arguments);

/// Records what NumPy's `function` would do with lazy values. Null if the call must be left to NumPy.
nb::object record_for_numpy(const Operation& operation, nb::handle function, const CallArguments& arguments);

}  // namespace restride::python
