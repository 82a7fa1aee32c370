#include "tensor/shape.h"

namespace restride {

int64_t checked_add(std::string_view operation, int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail(operation, "an extent of ", a, " + ", b, " is too big");
  return sum;
}

int64_t checked_mul(std::string_view operation, int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) fail(operation, "an extent of ", a, " x ", b, " is too big");
  return result;
}

int64_t checked_size(std::string_view operation, Ints shape, DType dtype) {
  if (shape.size() > kMaxRank) fail(operation, "rank ", shape.size(), " exceeds the limit of ", kMaxRank);
  int64_t bytes = dtype.size();
  for (const int64_t extent : shape) {
    if (extent < 0) fail(operation, "shape ", shape, " has a negative extent");
    // Empty tensors are bounded too, because their strides are products of the other extents.
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes) || bytes > kMaxBytes) {
      fail(operation, "shape ", shape, " of ", dtype, " is too big: the limit is 2^60 bytes");
    }
  }
  return product(shape);
}

void check_layout_fits(std::string_view operation, const Layout& layout, Ints shape) {
  if (layout.rank() != 0 && layout.rank() != std::ssize(shape))
    fail(operation, "layout '", layout.name(), "' has ", layout.rank(), " axes, but the shape is ", shape);
}

Dims row_major_strides(Ints shape, int64_t element_size) {
  Dims strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = element_size;
    element_size *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Dims resolve_reshape(Ints from, Ints shape) {
  Dims resolved(shape);
  int64_t* unknown = nullptr;
  int64_t known = 1;
  bool fits = true;
  for (int64_t& extent : resolved) {
    if (extent < -1) fail("reshape", "shape ", shape, " has a negative extent");
    if (extent == -1 && unknown != nullptr) fail("reshape", "shape ", shape, " has more than one -1");
    if (extent == -1) {
      unknown = &extent;
    } else if (__builtin_mul_overflow(known, extent, &known)) {
      fits = false;
    }
  }
  const int64_t size = product(from);
  if (!fits || (unknown == nullptr ? known != size : known == 0 || size % known != 0)) {
    fail("reshape", "cannot reshape ", from, ", which has ", size, " elements, into ", shape);
  }
  if (unknown != nullptr) *unknown = size / known;
  return resolved;
}

Dims normalize_axes(std::string_view operation, Ints axes, int rank) {
  Dims normalized;
  for (const int64_t given : axes) {
    const int axis = normalize_axis(operation, given, rank);
    if (std::ranges::contains(normalized, axis)) fail(operation, "axis ", axis, " is repeated in ", axes);
    normalized.push_back(axis);
  }
  return normalized;
}

}  // namespace restride
