#pragma once

#include "operations/call.h"

namespace restride::python {

/// An array of indices, in row-major order.
struct IndexList {
  Dims values;
  Dims shape;
};

/// From an integer, or from lists or an array of them.
IndexList to_index_list(const Call& call, const Argument& indices);

}  // namespace restride::python
