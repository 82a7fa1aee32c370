#pragma once

#include "python_api.h"

namespace restride::python {

/// Adds the version, `info`, and the functions that manage the threads, the pool and the plan cache.
void define_settings(nb::module_& module);

}  // namespace restride::python
