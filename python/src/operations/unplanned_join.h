#pragma once

#include "operations/call.h"

namespace restride::python {

enum class Joining { concatenate, stack };

/// The result of a call that is not known to repeat, if its arrays are plain, dense and too small to repay a
/// plan. Otherwise null, with the call as it was; that includes all calls with something wrong.
nb::object join_unplanned(Call& call, Joining joining, const Argument& arrays, const Argument& axis);

}  // namespace restride::python
