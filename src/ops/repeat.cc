// Writing elements more than once: full, broadcast_to, tile and repeat.
#include "ops/axis_map.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

Dims with_leading_ones(Ints values, size_t rank) {
  Dims result(std::max(rank, values.size()) - values.size(), 1);
  result.append(values);
  return result;
}

// `aligned` is the shape of `x` at the rank of `shape`.
Value broadcast(const Value& x, const Dims& aligned, Ints shape) {
  checked_size("broadcast_to", shape, x.dtype());
  const auto fits = [](int64_t from, int64_t to) { return from == to || from == 1; };
  if (!std::ranges::equal(aligned, shape, fits))
    fail("broadcast_to", "cannot broadcast shape ", x.shape(), " to ", shape);
  Remap remap("broadcast_to", reshaped("broadcast_to", x, aligned));
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (aligned[axis] == shape[axis]) continue;
    remap.begin_axis(axis, shape[axis]);
    remap.add({.copies = shape[axis]});
  }
  return remap.finish();
}

}  // namespace

Value full(DType dtype, Ints shape, const Scalar& value) {
  auto node = std::make_shared<Node>(NodeKind::constant, "fill", dtype, shape);
  node->constants.resize(dtype.size());
  value.encode(dtype, node->constants.data(), "fill");
  return Value(std::move(node));
}

Value broadcast_to(const Value& x, Ints shape) {
  return broadcast(x, with_leading_ones(x.shape(), shape.size()), shape);
}

Value broadcast_to(const Value& x, Ints shape, int64_t axis) {
  if (x.rank() != 1)
    fail("broadcast_to", "with an axis, the input must be a vector, but has shape ", x.shape());
  Dims aligned(shape.size(), 1);
  aligned[normalize_axis("broadcast_to", axis, static_cast<int>(shape.size()))] = x.size();
  return broadcast(x, aligned, shape);
}

Value tile(const Value& x, Ints repeats) {
  const Dims shape = with_leading_ones(x.shape(), repeats.size());
  const Dims counts = with_leading_ones(repeats, shape.size());
  Remap remap("tile", reshaped("tile", x, shape));
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (counts[axis] < 0) fail("tile", "repeats ", repeats, " has a negative count");
    if (counts[axis] == 1) continue;
    remap.begin_axis(axis, checked_mul("tile", shape[axis], counts[axis]));
    remap.add({.count = shape[axis], .copies = counts[axis], .copy_step = shape[axis]});
  }
  return remap.finish();
}

Value repeat(const Value& x, Ints counts, int64_t axis) {
  const int along = normalize_axis("repeat", axis, x.rank());
  const int64_t extent = x.shape()[along];
  if (counts.size() != 1 && std::ssize(counts) != extent) {
    fail("repeat", "got ", counts.size(), " counts for axis ", along, " of shape ", x.shape(),
         "; give one, or one for each element");
  }
  const int64_t elements_per_count = counts.size() == 1 ? extent : 1;
  int64_t total = 0;
  for (const int64_t count : counts) {
    if (count < 0) fail("repeat", "the count ", count, " is negative");
    total = checked_add("repeat", total, checked_mul("repeat", count, elements_per_count));
  }

  Remap remap("repeat", x);
  remap.begin_axis(along, total);
  for (int64_t first = 0, end = 0, to = 0; first < std::ssize(counts); first = end) {
    const int64_t copies = counts[first];
    while (end < std::ssize(counts) && counts[end] == copies) ++end;
    const int64_t count = (end - first) * elements_per_count;
    remap.add({.from = first, .count = count, .to = to, .to_step = copies, .copies = copies});
    to += count * copies;
  }
  return remap.finish();
}

}  // namespace restride
