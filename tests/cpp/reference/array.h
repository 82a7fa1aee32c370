// The reference works on whole arrays, one element at a time, and calls nothing in the library: it takes
// only plain types, such as `DType` and `PadMode`, from the public headers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "restride/dtype.h"

namespace restride::reference {

/// A shape, an index, or any other list with an entry for each axis.
using Shape = std::vector<int64_t>;
using Bytes = std::vector<uint8_t>;

inline int64_t product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

/// Calls `visit(index)` for every index of `shape`, in row-major order.
template <class Visit>
void for_each_index(const Shape& shape, Visit visit) {
  Shape index(shape.size());
  for (int64_t left = product(shape); left > 0; --left) {
    visit(index);
    for (size_t axis = shape.size(); axis-- > 0 && ++index[axis] == shape[axis];) index[axis] = 0;
  }
}

inline int64_t row_major_position(const Shape& index, const Shape& shape) {
  int64_t position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) position = position * shape[axis] + index[axis];
  return position;
}

/// A dense, row-major tensor.
struct Array {
  DType dtype;
  Shape shape;
  Bytes bytes;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const { return product(shape); }
  const uint8_t* at(const Shape& index) const {
    return &bytes.at(row_major_position(index, shape) * dtype.size());
  }
};

/// The array whose element at each index is the one that `element(index)` points to. The callee may change
/// the index, which makes it easy to turn into that of a source.
template <class Element>
Array generate(DType dtype, const Shape& shape, Element element) {
  Array result{dtype, shape, Bytes(product(shape) * dtype.size())};
  uint8_t* next = result.bytes.data();
  Shape scratch;
  for_each_index(shape, [&](const Shape& index) {
    scratch = index;
    next = std::copy_n(element(scratch), dtype.size(), next);
  });
  return result;
}

}  // namespace restride::reference
