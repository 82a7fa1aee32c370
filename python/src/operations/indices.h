#pragma once

#include "operations/call.h"

namespace restride::python {

/// An array of indices, in row-major order.
struct IndexList {
  Dims values;
  Dims shape;
};

/// The input and axis of `take` or `repeat`. With no axis given, or none to give, NumPy flattens the input.
std::pair<Value, int64_t> input_and_axis(Call& call, const Argument& x, const Argument& axis);

/// From an integer, or from lists or an array of them.
IndexList to_index_list(const Call& call, const Argument& indices);

/// Whether it would take longer to plan than to move, if `count` irregular indices picked from an axis of
/// `x`.
bool are_costly(int64_t count, const Value& x, int64_t axis);
/// If they are, and are many, leaves a call in NumPy's dialect to NumPy, unless it is part of a plan.
void refuse_costly(const Call& call, int64_t count, const Value& x, int64_t axis);

/// The array for `take(x, indices, indices_shape, axis)`, with no plan for the indices unless one is cheap.
nb::object gathered(const Call& call, const Value& x, Ints indices, Ints indices_shape, int64_t axis);

}  // namespace restride::python
