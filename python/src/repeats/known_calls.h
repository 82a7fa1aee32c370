// Eager calls that have been made before. For these, the key leads straight to the plan: no argument is read
// again, and no value is built.
#pragma once

#include "repeats/call_key.h"

namespace restride::python {

/// Makes an eager call on arrays, whose key is complete.
nb::object call_remembering(const CallKey& key, const Operation& operation, const CallArguments& arguments);

}  // namespace restride::python
