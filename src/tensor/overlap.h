// Whether strided tensors share a byte. Interleaved views, such as the columns of a matrix, do not.
#pragma once

#include "restride/tensor.h"

namespace restride {

/// The question is NP-hard, so contrived strides can exhaust the search.
enum class Overlap { no, yes, undecided };

/// `distance` is the address of `b` less that of `a`.
Overlap overlap(const TensorDesc& a, const TensorDesc& b, int64_t distance);

/// Whether two elements of one tensor share a byte.
Overlap self_overlap(const TensorDesc& desc);

}  // namespace restride
