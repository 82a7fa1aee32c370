// The types of fused functions and of plans.
#pragma once

#include <memory>

#include "python_api.h"

namespace restride::python {

void define_fused(nb::module_& module);
void define_plan(nb::module_& module);

class FrozenPlan;
/// Throws unless `plan` is a `restride.Plan`.
const FrozenPlan& to_frozen_plan(nb::handle plan);
nb::object to_python(std::unique_ptr<FrozenPlan> plan);

}  // namespace restride::python
