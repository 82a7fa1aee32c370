// Checked arithmetic on shapes and axes.
#pragma once

#include <string_view>

#include "restride/tensor.h"
#include "tensor/fail.h"

namespace restride {

/// No tensor spans more. The headroom lets the compiler add a few offsets without checking each sum.
inline constexpr int64_t kMaxBytes = int64_t{1} << 60;

/// Rounds down and up, for a positive divisor.
constexpr int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr int64_t floor_mod(int64_t a, int64_t b) { return a % b + (a % b < 0 ? b : 0); }
constexpr int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

int64_t checked_add(std::string_view operation, int64_t a, int64_t b);
int64_t checked_mul(std::string_view operation, int64_t a, int64_t b);

/// The number of elements. Refuses negative extents, a rank past `kMaxRank` and a size past `kMaxBytes`.
int64_t checked_size(std::string_view operation, Ints shape, DType dtype);

/// For shapes that have been checked.
inline int64_t product(Ints extents) {
  int64_t result = 1;
  for (const int64_t extent : extents) result *= extent;
  return result;
}

/// Refuses a named layout whose rank is not that of `shape`.
void check_layout_fits(std::string_view operation, const Layout& layout, Ints shape);

Dims row_major_strides(Ints shape, int64_t element_size);

/// `shape` with its -1 worked out, after checking that it has as many elements as `from`.
Dims resolve_reshape(Ints from, Ints shape);

inline int normalize_axis(std::string_view operation, int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail(ErrorKind::axis, operation, "axis ", axis, " is out of bounds for a tensor of rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

inline int64_t normalize_index(std::string_view operation, int64_t index, int axis, const Dims& shape) {
  if (index < -shape[axis] || index >= shape[axis]) {
    fail(ErrorKind::index, operation, "index ", index, " is out of bounds for axis ", axis, " of shape ",
         shape);
  }
  return index < 0 ? index + shape[axis] : index;
}

/// 0, 1, ..., rank - 1.
inline Dims all_axes(int rank) {
  Dims axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

/// Also refuses an axis that is named twice.
Dims normalize_axes(std::string_view operation, Ints axes, int rank);

}  // namespace restride
