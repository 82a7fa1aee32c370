#pragma once

#include <memory>

#include "arguments/signature.h"

namespace restride::python {

/// The call with which the framework would have made a view, kept in case the view is needed for real.
struct ViewRecipe {
  /// Keeps the arguments as they are now, though a list or an array among them may change later.
  static std::shared_ptr<ViewRecipe> of(nb::handle function, const CallArguments& arguments, nb::handle base);

  nb::object function;
  /// A tuple, and a dict or null. The base is among them, as a lazy value.
  nb::object args;
  nb::object kwargs;
  /// The lazy value of the base. It is released before the arguments, whose containers keep the release of a
  /// long chain of views from overflowing the stack.
  nb::object base;
  /// What the call returned, once it has been made: the parts of a split share it.
  nb::object result;
};

}  // namespace restride::python
