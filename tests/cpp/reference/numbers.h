// Number formats, by arithmetic on doubles rather than by the bit tricks that kernels use.
#pragma once

#include "reference/array.h"

namespace restride::reference {

/// The value of an integer or float element.
double decode(DType dtype, const uint8_t* element);

/// Floats round to nearest even; integers truncate, and must be in range.
void encode(DType dtype, double value, uint8_t* element);
Bytes encode(DType dtype, double value);

/// An array of these values, in row-major order.
Array array_of(DType dtype, const Shape& shape, const std::vector<double>& values);
std::vector<double> values_of(const Array& x);

Array astype(const Array& x, DType dtype);

}  // namespace restride::reference
