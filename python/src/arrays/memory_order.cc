#include "arrays/memory_order.h"

#include <numeric>
#include <optional>

namespace restride::python {
namespace {

/// Whether `axis` lies outside `other` in all the arrays that have both. Nothing if none has.
std::optional<bool> lies_outside(int64_t axis, int64_t other, std::span<const Geometry> arrays) {
  std::optional<bool> verdict;
  for (const auto& [shape, strides] : arrays) {
    if (shape[axis] == 1 || shape[other] == 1) continue;
    if (std::abs(strides[axis]) <= std::abs(strides[other])) return false;
    verdict = true;
  }
  return verdict;
}

}  // namespace

Dims dense_strides(Ints shape, Ints order, int64_t element_size) {
  Dims strides(shape.size());
  int64_t stride = element_size;
  for (size_t position = shape.size(); position-- > 0;) {
    const size_t axis = order.empty() ? position : order[position];
    strides[axis] = stride;
    // Only an array without elements can overflow, and its strides mean nothing.
    if (__builtin_mul_overflow(stride, std::max<int64_t>(shape[axis], 1), &stride)) stride = 0;
  }
  return strides;
}

Dims order_by_strides(std::span<const Geometry> arrays) {
  Dims order;
  for (int64_t axis = 0; axis < std::ssize(arrays.front().shape); ++axis) {
    size_t place = order.size();
    for (size_t position = order.size(); position-- > 0;) {
      const std::optional<bool> is_outside = lies_outside(axis, order[position], arrays);
      if (!is_outside) continue;
      if (!*is_outside) break;
      place = position;
    }
    order.insert(place, axis);
  }
  return order;
}

Dims row_major_order(int rank) {
  Dims order(rank);
  std::ranges::iota(order, 0);
  return order;
}

Dims column_major_order(int rank) {
  Dims order = row_major_order(rank);
  std::ranges::reverse(order);
  return order;
}

Dims channels_last_order(int rank) {
  Dims order = row_major_order(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

bool is_dense_in(Ints order, const Geometry& array, int64_t element_size) {
  const Dims dense = dense_strides(array.shape, order, element_size);
  for (size_t axis = 0; axis < dense.size(); ++axis) {
    if (array.shape[axis] != 1 && array.strides[axis] != dense[axis]) return false;
  }
  return true;
}

bool runs_row_major(const Geometry& array) {
  int64_t outer = INT64_MAX;
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.shape[axis] <= 1) continue;
    const int64_t stride = std::abs(array.strides[axis]);
    if (stride == 0 || stride > outer) return false;
    outer = stride;
  }
  return true;
}

bool is_channels_last(Ints shape, Ints strides) {
  if ((strides.size() != 4 && strides.size() != 5) || strides[1] <= 0) return false;
  const Dims order = channels_last_order(static_cast<int>(strides.size()));
  int64_t inner_span = 0;
  for (size_t position = order.size(); position-- > 0;) {
    const int64_t axis = order[position];
    if (shape[axis] == 0 || strides[axis] < inner_span) return false;
    if (axis == 0 && inner_span == strides[1]) return false;  // one element for each sample fits any order
    inner_span = strides[axis] * shape[axis];
  }
  return true;
}

}  // namespace restride::python
