// Picking elements out of order: take, roll and sliding windows.
#include "ops/axis_map.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

// `shape` with `extents` in the place of one axis.
Dims replace_axis(Ints shape, int axis, Ints extents) {
  Dims result(shape.first(axis));
  result.append(extents);
  result.append(shape.subspan(axis + 1));
  return result;
}

Value slide(const Value& x, int64_t window, int axis) {
  constexpr const char* kName = "sliding_window_view";
  const int64_t extent = x.shape()[axis];
  if (window < 0 || window > extent)
    fail(kName, "a window of ", window, " does not fit axis ", axis, " of shape ", x.shape());
  const int64_t positions = extent - window + 1;

  // One run for each position or for each element of the window, whichever are fewer.
  Remap remap(kName, x);
  remap.begin_axis(axis, checked_mul(kName, positions, window));
  for (int64_t i = 0; i < std::min(positions, window); ++i) {
    remap.add(positions < window ? AxisRun{.from = i, .count = window, .to = i * window}
                                 : AxisRun{.from = i, .count = positions, .to = i, .to_step = window});
  }
  return moveaxis(reshaped(kName, remap.finish(), replace_axis(x.shape(), axis, {positions, window})),
                  {axis + 1}, {-1});
}

}  // namespace

Value take(const Value& x, Ints indices, int64_t axis) {
  return take(x, indices, {std::ssize(indices)}, axis);
}

Value take(const Value& x, Ints indices, Ints indices_shape, int64_t axis) {
  const int along = normalize_axis("take", axis, x.rank());
  const int64_t count = std::ssize(indices);
  if (checked_size("take", indices_shape, i64) != count)
    fail("take", count, " indices do not fill shape ", indices_shape);
  const auto at = [&](int64_t i) { return normalize_index("take", indices[i], along, x.shape()); };

  Remap remap("take", x);
  remap.begin_axis(along, count);
  for (int64_t first = 0, end = 0; first < count; first = end) {
    const int64_t step = first + 1 < count ? at(first + 1) - at(first) : 1;
    for (end = first + 1; end < count && at(end) - at(end - 1) == step;) ++end;
    remap.add(step == 0 ? AxisRun{.from = at(first), .to = first, .copies = end - first}
                        : AxisRun{.from = at(first), .step = step, .count = end - first, .to = first});
  }
  return reshaped("take", remap.finish(), replace_axis(x.shape(), along, indices_shape));
}

Value roll(const Value& x, Ints shifts, Ints axes) {
  if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1) {
    fail("roll", "shifts ", shifts, " do not match axes ", axes);
  }
  Dims totals(x.rank());
  for (size_t i = 0; i < (shifts.size() == 1 ? axes.size() : shifts.size()); ++i) {
    const int axis = normalize_axis("roll", axes[axes.size() == 1 ? 0 : i], x.rank());
    const int64_t extent = std::max<int64_t>(x.shape()[axis], 1);
    totals[axis] = floor_mod(totals[axis] + shifts[shifts.size() == 1 ? 0 : i] % extent, extent);
  }

  Remap remap("roll", x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t shift = totals[axis];
    const int64_t extent = x.shape()[axis];
    if (shift == 0) continue;
    remap.begin_axis(axis, extent);
    remap.add({.from = extent - shift, .count = shift});
    remap.add({.count = extent - shift, .to = shift});
  }
  return remap.finish();
}

Value roll(const Value& x, int64_t shift) {
  return with_layout_of(x, reshaped("roll", roll(reshaped("roll", x, {x.size()}), {shift}, {0}), x.shape()));
}

Value sliding_windows(const Value& x, Ints window, Ints axes) {
  if (window.size() != axes.size())
    fail("sliding_window_view", "window ", window, " does not match axes ", axes);
  Value result = x;
  for (size_t i = 0; i < axes.size(); ++i) {
    result = slide(result, window[i], normalize_axis("sliding_window_view", axes[i], x.rank()));
  }
  return result;
}

}  // namespace restride
