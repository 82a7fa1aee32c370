#pragma once

#include "arrays/array.h"

namespace restride::python {

/// `restride.Tensor`: an array of any kind, seen through a layout.
struct Tensor {
  /// The elements as they lie in memory.
  nb::object data;
  Layout layout;
  /// Logical.
  Dims shape;

  /// Null unless `object` is a `Tensor`.
  static const Tensor* from(nb::handle object);

  Array import(Access access, std::string_view operation, std::string_view name) const;
};

nb::object to_python(Tensor tensor);

void define_tensor(nb::module_& module);

}  // namespace restride::python
