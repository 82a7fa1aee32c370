// Windows: slice, index and flip.
#include "ops/axis_map.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

bool window_fits(int64_t offset, int64_t size, int64_t step, int64_t extent) {
  if (size == 0) return offset >= 0 && offset <= extent;
  int64_t last = 0;
  if (__builtin_mul_overflow(size - 1, step, &last) || __builtin_add_overflow(last, offset, &last))
    return false;
  return offset >= 0 && offset < extent && last >= 0 && last < extent;
}

// Python's rule. Returns the number of elements.
int64_t select_range(Remap& remap, int axis, const Range& range, int64_t extent) {
  if (range.step == 0) fail("index", "the step on axis ", axis, " is zero");
  const bool backward = range.step < 0;
  const int64_t low = backward ? -1 : 0;
  const int64_t high = low + extent;
  const auto clamped = [&](int64_t at) { return std::clamp(at < 0 ? at + extent : at, low, high); };
  const int64_t start = range.start ? clamped(*range.start) : backward ? high : low;
  const int64_t stop = range.stop ? clamped(*range.stop) : backward ? low : high;
  int64_t count = std::max<int64_t>(backward ? start - stop : stop - start, 0);
  if (range.step != 1 && count != 0) count = std::abs((count - 1) / range.step) + 1;
  remap.select(axis, start, range.step, count);
  return count;
}

// How many axes no index names.
int unindexed_axes(const Value& x, Span<Index> indices) {
  int64_t named = 0;
  int64_t ellipses = 0;
  for (const Index& item : indices) {
    if (std::holds_alternative<Ellipsis>(item)) {
      ++ellipses;
    } else if (!std::holds_alternative<NewAxis>(item)) {
      ++named;
    }
  }
  if (ellipses > 1) fail(ErrorKind::index, "index", "an index can have only one ellipsis");
  if (named > x.rank())
    fail(ErrorKind::index, "index", "too many indices: ", named, " for shape ", x.shape());
  return x.rank() - static_cast<int>(named);
}

}  // namespace

Value slice(const Value& x, Ints offsets, Ints sizes, Ints steps) {
  const auto check_length = [&](const char* name, Ints values) {
    if (std::ssize(values) != x.rank())
      fail("slice", name, ' ', values, " must have one entry for each axis of ", x.shape());
  };
  check_length("offsets", offsets);
  check_length("sizes", sizes);
  if (!steps.empty()) check_length("steps", steps);

  Remap remap("slice", x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t step = steps.empty() ? 1 : steps[axis];
    if (step == 0) fail("slice", "steps ", steps, " has a zero");
    if (sizes[axis] < 0) fail("slice", "sizes ", sizes, " has a negative size");
    if (!window_fits(offsets[axis], sizes[axis], step, x.shape()[axis])) {
      fail(ErrorKind::index, "slice", "offset ", offsets[axis], ", size ", sizes[axis], " and step ", step,
           " leave axis ", axis, " of shape ", x.shape());
    }
    remap.select(axis, offsets[axis], step, sizes[axis]);
  }
  return remap.finish();
}

Value index(const Value& x, Span<Index> indices) {
  const int unindexed = unindexed_axes(x, indices);
  Remap remap("index", x);
  Dims shape;
  int axis = 0;
  for (const Index& item : indices) {
    if (const auto* range = std::get_if<Range>(&item)) {
      shape.push_back(select_range(remap, axis, *range, x.shape()[axis]));
      ++axis;
    } else if (const auto* at = std::get_if<int64_t>(&item)) {
      remap.select(axis, normalize_index("index", *at, axis, x.shape()), 1, 1);
      ++axis;
    } else if (std::holds_alternative<NewAxis>(item)) {
      shape.push_back(1);
    } else {
      for (const int end = axis + unindexed; axis < end; ++axis) shape.push_back(x.shape()[axis]);
    }
  }
  for (; axis < x.rank(); ++axis) shape.push_back(x.shape()[axis]);
  return reshaped("index", remap.finish(), shape);
}

Value flip(const Value& x, Ints axes) {
  Remap remap("flip", x);
  for (const int64_t axis : normalize_axes("flip", axes, x.rank())) {
    remap.select(static_cast<int>(axis), x.shape()[axis] - 1, -1, x.shape()[axis]);
  }
  return remap.finish();
}

Value flip(const Value& x) { return flip(x, all_axes(x.rank())); }

}  // namespace restride
