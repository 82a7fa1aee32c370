// Changing the shape but not the order of the elements.
#include "ops/node.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {

Value reshape(const Value& x, Ints shape) {
  return reshaped("reshape", x, resolve_reshape(x.shape(), shape));
}

Value squeeze(const Value& x, Ints axes) {
  const Dims dropped = normalize_axes("squeeze", axes, x.rank());
  Dims shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!std::ranges::contains(dropped, axis)) {
      shape.push_back(x.shape()[axis]);
    } else if (x.shape()[axis] != 1) {
      fail("squeeze", "axis ", axis, " of shape ", x.shape(), " does not have extent 1");
    }
  }
  return reshaped("squeeze", x, shape);
}

Value squeeze(const Value& x) {
  Dims shape;
  for (const int64_t extent : x.shape()) {
    if (extent != 1) shape.push_back(extent);
  }
  return reshaped("squeeze", x, shape);
}

Value expand_dims(const Value& x, Ints axes) {
  if (axes.size() > kMaxRank)
    fail("expand_dims", axes.size(), " new axes exceed the rank limit of ", kMaxRank);
  Dims added = normalize_axes("expand_dims", axes, x.rank() + static_cast<int>(axes.size()));
  std::ranges::sort(added);
  Dims shape = x.shape();
  for (const int64_t axis : added) shape.insert(axis, 1);
  return reshaped("expand_dims", x, shape);
}

}  // namespace restride
