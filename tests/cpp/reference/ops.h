// Every operation of restride/ops.h, for valid arguments.
#pragma once

#include "reference/array.h"
#include "restride/ops.h"

namespace restride::reference {

using Widths = std::vector<PadWidth>;

Array slice(const Array& x, const Shape& offsets, const Shape& sizes, const Shape& steps);
Array index(const Array& x, const std::vector<Index>& indices);
Array flip(const Array& x, const Shape& axes);
Array take(const Array& x, const Shape& indices, const Shape& indices_shape, int64_t axis);
Array roll(const Array& x, const Shape& shifts, const Shape& axes);
Array roll(const Array& x, int64_t shift);
Array sliding_windows(const Array& x, const Shape& window, const Shape& axes);

/// `constants` holds two elements for each axis, before and after, or none for zeros.
Array pad(const Array& x, const Widths& widths, PadMode mode, const std::vector<Bytes>& constants = {});

std::vector<Array> split_at(const Array& x, const Shape& indices, int64_t axis);
std::vector<Array> split_sizes(const Array& x, const Shape& sizes, int64_t axis);
std::vector<Array> array_split(const Array& x, int64_t parts, int64_t axis);
std::vector<Array> split(const Array& x, int64_t parts, int64_t axis);
Array concatenate(const std::vector<Array>& inputs, int64_t axis);
Array stack(std::vector<Array> inputs, int64_t axis);

Array transpose(const Array& x, const Shape& axes);
Array swapaxes(const Array& x, int64_t axis1, int64_t axis2);
Array moveaxis(const Array& x, const Shape& source, const Shape& destination);
Array rot90(const Array& x, int64_t turns, int64_t axis1, int64_t axis2);
Array reshape(const Array& x, Shape shape);
Array squeeze(const Array& x, const Shape& axes);
Array expand_dims(const Array& x, const Shape& axes);
Array depth_to_space(const Array& x, int64_t block, DepthOrder order);
Array space_to_depth(const Array& x, int64_t block, DepthOrder order);

Array broadcast_to(const Array& x, const Shape& shape);
Array broadcast_to(const Array& x, const Shape& shape, int64_t axis);
Array tile(const Array& x, Shape repeats);
Array repeat(const Array& x, const Shape& counts, int64_t axis);

}  // namespace restride::reference
