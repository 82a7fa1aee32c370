// The order in which NumPy and PyTorch lay out the axes of a new array. It shows in what `order="K"` reads
// and in whether a later reshape is a view, so a value that is evaluated must have it too.
#pragma once

#include <span>

#include "restride/tensor.h"

namespace restride::python {

struct Geometry {
  Dims shape;
  Dims strides;
};

/// The strides of a dense array whose axes lie in `order`, outermost first. An empty order is row-major.
Dims dense_strides(Ints shape, Ints order, int64_t element_size);

/// NumPy's order "K" for one array, or for several that it joins: by falling stride, and row-major in a tie
/// or where the arrays disagree.
Dims order_by_strides(std::span<const Geometry> arrays);

Dims row_major_order(int rank);
Dims column_major_order(int rank);
Dims channels_last_order(int rank);

/// Whether an array in `order` has these strides. As in NumPy, axes of extent 1 do not count.
bool is_dense_in(Ints order, const Geometry& array, int64_t element_size);

/// Whether the strides never grow from one axis to the next, and none is 0.
bool runs_row_major(const Geometry& array);

/// Whether PyTorch takes a tensor of 4 or 5 axes for channels-last. It need not be dense.
bool is_channels_last(Ints shape, Ints strides);

}  // namespace restride::python
