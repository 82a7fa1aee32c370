// Picking elements: windows, flips, rolls and lists of indices.
#include "operations/call.h"
#include "operations/indices.h"

namespace restride::python {
namespace {

Dims axes_or_all(const Argument& axes, const Value& x) {
  return axes.given() ? axes.to_ints() : row_major_order(x.rank());
}

Results apply_slice(Call& call) {
  const auto [x, offsets, sizes, steps] = call.arguments<4>();
  const Value input = call.input(x);
  call.order().keep_channels_last();
  return slice(input, offsets.to_ints(), sizes.to_ints(), steps.given() ? steps.to_ints() : Dims());
}

Results apply_flip(Call& call) {
  const auto [x, axis] = call.arguments<2>();
  const Value input = call.input(x);
  call.order().keep_channels_last();
  return axis.given() ? flip(input, axis.to_ints()) : flip(input);
}

template <int kAxis>
Results apply_flip_along(Call& call) {
  return flip(call.input(call.arguments<1>()[0]), {kAxis});
}

Results apply_take(Call& call) {
  const auto [x, index_list, axis, out, mode_name] = call.arguments<5>();
  const auto [input, along] = input_and_axis(call, x, axis);
  IndexList indices = to_index_list(call, index_list);

  const std::string_view mode = mode_name.to_text("raise");
  if (mode != "raise" && mode != "wrap" && mode != "clip")
    mode_name.reject(ErrorKind::value, "'raise', 'wrap' or 'clip'");
  if (const int64_t extent = extent_or_zero(input, along); mode != "raise" && extent > 0) {
    for (int64_t& index : indices.values)
      index = mode == "wrap" ? index % extent : std::clamp<int64_t>(index, 0, extent - 1);
  }
  const int64_t count = std::ssize(indices.values);
  refuse_costly(call, count, input, along);
  if (call.can_run_unplanned() && are_costly(count, input, along))
    return gathered(call, input, indices.values, indices.shape, along);
  return take(input, indices.values, indices.shape, along);
}

Results apply_roll(Call& call) {
  const auto [x, shift, axis] = call.arguments<3>();
  const Value input = call.input(x);
  if (axis.given()) {
    call.order().keep({input});
    return roll(input, shift.to_ints(), axis.to_ints());
  }
  int64_t total = 0;
  for (const int64_t step : shift.to_ints()) total += step % std::max<int64_t>(input.size(), 1);
  return roll(input, total);
}

template <int kDirection>
Results apply_fftshift(Call& call) {
  const auto [x, axis_list] = call.arguments<2>();
  const Value input = call.input(x);
  const Dims axes = axes_or_all(axis_list, input);
  Dims shifts;
  for (const int64_t axis : axes) shifts.push_back(kDirection * (extent_or_zero(input, axis) / 2));
  call.order().keep({input});
  return roll(input, shifts, axes);
}

Results apply_sliding_window_view(Call& call) {
  const auto [x, window, axis] = call.arguments<3>();
  const Value input = call.input(x);
  const Dims axes = axes_or_all(axis, input);
  Value windows = sliding_windows(input, window.to_ints(), axes);
  Dims strides = call.order().geometry_of(input).strides;
  for (const int64_t along : axes) strides.push_back(strides[along < 0 ? along + input.rank() : along]);
  call.order().set_view_strides(strides);
  return windows;
}

}  // namespace

constinit const Operation kSlice{
    "slice(x, offsets, sizes, steps=None, *, out=None)",
    "A window with one offset, size and step for each axis. Unlike indexing, it may not leave the array.",
    Aliasing::copy, apply_slice};
constinit const Operation kFlip{"flip(m, axis=None, *, out=None)", "Reverses the given axes, or all of them.",
                                Aliasing::view, apply_flip};
constinit const Operation kFlipLr{"fliplr(m)", nullptr, Aliasing::view, apply_flip_along<1>};
constinit const Operation kFlipUd{"flipud(m)", nullptr, Aliasing::view, apply_flip_along<0>};
constinit const Operation kTake{"take(a, indices, axis=None, out=None, mode='raise')",
                                "Picks elements along an axis.", Aliasing::copy, apply_take};
constinit const Operation kRoll{"roll(a, shift, axis=None, *, out=None)",
                                "Shifts elements along axes; those that leave at one end enter at the other.",
                                Aliasing::copy, apply_roll};
constinit const Operation kFftShift{"fftshift(x, axes=None)", nullptr, Aliasing::copy, apply_fftshift<1>};
constinit const Operation kIfftShift{"ifftshift(x, axes=None)", nullptr, Aliasing::copy, apply_fftshift<-1>};
constinit const Operation kSlidingWindowView{"sliding_window_view(x, window_shape, axis=None)", nullptr,
                                             Aliasing::view, apply_sliding_window_view};

}  // namespace restride::python
