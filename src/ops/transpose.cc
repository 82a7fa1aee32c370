// Changing the order of axes.
#include "ops/node.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

void check_blocks(const char* operation, const Value& x, int64_t block) {
  if (x.rank() != 4) fail(operation, "needs axes N, C, H and W, but the shape is ", x.shape());
  if (block < 1) fail(operation, "the block size must be positive, not ", block);
}

Value regroup(const char* operation, const Value& x, Ints parts, Ints axes, Ints shape) {
  return with_layout_of(
      x, reshaped(operation, transposed(operation, reshaped(operation, x, parts), axes), shape));
}

}  // namespace

Value transpose(const Value& x, Ints axes) {
  if (std::ssize(axes) != x.rank()) fail("transpose", "axes ", axes, " do not match shape ", x.shape());
  return transposed("transpose", x, normalize_axes("transpose", axes, x.rank()));
}

Value transpose(const Value& x) {
  Dims axes = all_axes(x.rank());
  std::ranges::reverse(axes);
  return transposed("transpose", x, axes);
}

Value swapaxes(const Value& x, int64_t axis1, int64_t axis2) {
  Dims axes = all_axes(x.rank());
  std::swap(axes[normalize_axis("swapaxes", axis1, x.rank())],
            axes[normalize_axis("swapaxes", axis2, x.rank())]);
  return transposed("swapaxes", x, axes);
}

Value moveaxis(const Value& x, Ints source, Ints destination) {
  const Dims from = normalize_axes("moveaxis", source, x.rank());
  const Dims to = normalize_axes("moveaxis", destination, x.rank());
  if (from.size() != to.size())
    fail("moveaxis", "source ", source, " and destination ", destination, " differ in length");
  Dims axes(x.rank(), -1);
  for (size_t i = 0; i < from.size(); ++i) axes[to[i]] = from[i];
  int64_t unmoved = 0;
  for (int64_t& axis : axes) {
    if (axis >= 0) continue;
    while (std::ranges::contains(from, unmoved)) ++unmoved;
    axis = unmoved++;
  }
  return transposed("moveaxis", x, axes);
}

Value rot90(const Value& x, int64_t turns, int64_t axis1, int64_t axis2) {
  const Dims plane = normalize_axes("rot90", {axis1, axis2}, x.rank());
  switch (floor_mod(turns, 4)) {
    case 1: return swapaxes(flip(x, {axis2}), axis1, axis2);
    case 2: return flip(x, plane);
    case 3: return swapaxes(flip(x, {axis1}), axis1, axis2);
    default: return x;
  }
}

Value depth_to_space(const Value& x, int64_t block, DepthOrder order) {
  constexpr const char* kName = "depth_to_space";
  check_blocks(kName, x, block);
  const int64_t n = x.shape()[0], depth = x.shape()[1], h = x.shape()[2], w = x.shape()[3];
  const int64_t area = checked_mul(kName, block, block);
  if (depth % area != 0)
    fail(kName, "the channels of shape ", x.shape(), " do not divide into blocks of ", block, " x ", block);
  const int64_t c = depth / area;
  const Dims shape{n, c, checked_mul(kName, h, block), checked_mul(kName, w, block)};
  if (order == DepthOrder::dcr)
    return regroup(kName, x, {n, block, block, c, h, w}, {0, 3, 4, 1, 5, 2}, shape);
  return regroup(kName, x, {n, c, block, block, h, w}, {0, 1, 4, 2, 5, 3}, shape);
}

Value space_to_depth(const Value& x, int64_t block, DepthOrder order) {
  constexpr const char* kName = "space_to_depth";
  check_blocks(kName, x, block);
  if (x.shape()[2] % block != 0 || x.shape()[3] % block != 0) {
    fail(kName, "the height and width of shape ", x.shape(), " do not divide into blocks of ", block);
  }
  const int64_t n = x.shape()[0], c = x.shape()[1], h = x.shape()[2] / block, w = x.shape()[3] / block;
  const Dims axes = order == DepthOrder::dcr ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4};
  const int64_t depth = checked_mul(kName, c, checked_mul(kName, block, block));
  return regroup(kName, x, {n, c, h, block, w, block}, axes, {n, depth, h, w});
}

}  // namespace restride
