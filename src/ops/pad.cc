#include "ops/axis_map.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

constexpr std::string_view kModeNames[] = {"constant", "edge", "reflect", "symmetric", "wrap"};

template <class T>
const T& for_axis(Span<T> items, int axis) {
  return items[items.size() == 1 ? 0 : axis];
}

void check_length(const char* name, size_t length, const Value& x) {
  if (length != 1 && length != x.shape().size()) {
    fail("pad", "got ", length, " pairs of ", name, " for shape ", x.shape(),
         "; give one, or one for each axis");
  }
}

Value crop(const Value& x, Span<PadWidth> widths) {
  if (std::ranges::none_of(widths, [](PadWidth width) { return width.before < 0 || width.after < 0; }))
    return x;
  Remap remap("pad", x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto [before, after] = for_axis(widths, axis);
    const int64_t kept = x.shape()[axis] + std::min<int64_t>(before, 0);
    if (kept < 0 || after < -kept) {
      fail("pad", "widths (", before, ", ", after, ") crop more than axis ", axis, " of shape ", x.shape());
    }
    remap.select(axis, -std::min<int64_t>(before, 0), 1, kept + std::min<int64_t>(after, 0));
  }
  return remap.finish();
}

// Lays `run` at `run.to` plus every multiple of `period`, cut to [0, extent). However wide the pad, this
// adds at most three runs: a cut copy, the whole ones, and another cut one.
void add_periodic(Remap& remap, AxisRun run, int64_t period, int64_t extent) {
  const auto add_cut = [&](int64_t at) {
    const int64_t begin = std::max<int64_t>(at, 0);
    const int64_t end = std::min(at + run.count, extent);
    if (begin < end)
      remap.add(
          {.from = run.from + (begin - at) * run.step, .step = run.step, .count = end - begin, .to = begin});
  };
  run.to = floor_mod(run.to, period);
  run.copies = floor_div(extent - run.count - run.to, period) + 1;
  run.copy_step = period;
  add_cut(run.to - period);
  if (run.copies > 0) remap.add(run);
  add_cut(run.to + std::max<int64_t>(run.copies, 0) * period);
}

void add_copies_of_axis(Remap& remap, PadMode mode, int64_t n, int64_t before, int64_t after) {
  const AxisRun middle{.count = n, .to = before};
  if (mode == PadMode::edge || n == 1) {
    remap.add({.copies = before});
    remap.add(middle);
    remap.add({.from = n - 1, .to = before + n, .copies = after});
    return;
  }
  // One period is the axis and then its mirror image: whole, without its two ends, or absent.
  const int64_t mirrored = mode == PadMode::symmetric ? n : mode == PadMode::reflect ? n - 2 : 0;
  const int64_t extent = before + n + after;
  add_periodic(remap, middle, n + mirrored, extent);
  if (mirrored == 0) return;
  const AxisRun mirror{
      .from = mode == PadMode::symmetric ? n - 1 : n - 2, .step = -1, .count = mirrored, .to = before + n};
  add_periodic(remap, mirror, n + mirrored, extent);
}

Value pad(const Value& uncropped, Span<PadWidth> widths, PadMode mode, Span<PadValue> values) {
  check_length("widths", widths.size(), uncropped);
  check_length("values", values.size(), uncropped);
  const Value x = crop(uncropped, widths);

  Remap remap("pad", x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t before = std::max<int64_t>(for_axis(widths, axis).before, 0);
    const int64_t after = std::max<int64_t>(for_axis(widths, axis).after, 0);
    const int64_t n = x.shape()[axis];
    if (before == 0 && after == 0) continue;
    if (before > kMaxBytes || after > kMaxBytes)
      fail("pad", "widths (", before, ", ", after, ") on axis ", axis, " are too big");
    remap.begin_axis(axis, before + n + after);
    if (mode == PadMode::constant) {
      remap.add_constant(for_axis(values, axis).before, 0, before);
      remap.add({.count = n, .to = before});
      remap.add_constant(for_axis(values, axis).after, before + n, after);
    } else if (n == 0) {
      fail("pad", "mode '", kModeNames[std::to_underlying(mode)], "' cannot extend the empty axis ", axis,
           " of shape ", x.shape());
    } else {
      add_copies_of_axis(remap, mode, n, before, after);
    }
  }
  return remap.finish();
}

}  // namespace

std::optional<PadMode> parse_pad_mode(std::string_view name) {
  const auto* found = std::ranges::find(kModeNames, name);
  if (found == std::end(kModeNames)) return std::nullopt;
  return static_cast<PadMode>(found - kModeNames);
}

Value pad(const Value& x, Span<PadWidth> widths, PadMode mode) { return pad(x, widths, mode, {PadValue{}}); }

Value pad(const Value& x, Span<PadWidth> widths, const Scalar& value) {
  return pad_with(x, widths, {PadValue{value, value}});
}

Value pad_with(const Value& x, Span<PadWidth> widths, Span<PadValue> values) {
  return pad(x, widths, PadMode::constant, values);
}

}  // namespace restride
