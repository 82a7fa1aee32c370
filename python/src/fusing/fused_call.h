// A call of a fused function: runs it on lazy values, then evaluates all that it returns in one pass.
#pragma once

#include "arguments/signature.h"
#include "repeats/spare_recordings.h"

namespace restride::python {

struct FusedFunction {
  nb::object function;
  /// A function with a parameter `out` gets that argument itself.
  bool has_own_out;
  SpareRecordings spares = {};

  nb::object call(const CallArguments& arguments);
};

}  // namespace restride::python
