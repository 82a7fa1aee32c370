// A call of a fused function: runs it on lazy values, then evaluates all that it returns in one pass.
#pragma once

#include <memory>

#include "arguments/signature.h"

namespace restride::python {

class Recording;

struct FusedFunction {
  nb::object function;
  /// A function with a parameter `out` gets that argument itself.
  bool has_own_out;
  /// That of the last call, for its tape. Null while a call uses it, and if a lazy value outlived the last.
  std::shared_ptr<Recording> spare_recording = {};

  nb::object call(const CallArguments& arguments);
};

}  // namespace restride::python
