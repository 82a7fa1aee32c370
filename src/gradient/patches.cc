#include "gradient/patches.h"

#include "ops/axis_map.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

// Patches that come off one at a time, as the rows and columns of a spiral do, would take quadratic time and
// a frame of the stack each.
constexpr int kMaxDepth = 100;

Value assemble_within(int depth, const Dims& shape, std::vector<Patch> patches, Adder& adder);

int64_t count_along(const Patch& patch, int axis) { return patch.value.shape()[axis]; }

int64_t end_along(const Patch& patch, int axis) {
  return patch.offsets[axis] + (count_along(patch, axis) - 1) * patch.steps[axis] + 1;
}

Dims with_extent(Dims shape, int axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

/// Joins the stretches of an axis that no patch crosses, with zeros between. Nothing if it is one stretch.
std::optional<Value> cut_along(int axis, int depth, const Dims& shape, std::vector<Patch>& patches,
                               Adder& adder) {
  const auto by_offset = [axis](const Patch& a, const Patch& b) { return a.offsets[axis] < b.offsets[axis]; };
  if (!std::ranges::is_sorted(patches, by_offset)) std::ranges::stable_sort(patches, by_offset);

  const DType dtype = patches.front().value.dtype();
  std::vector<Value> parts;
  int64_t done = 0;
  const auto zeros_up_to = [&](int64_t position) {
    if (position != done) parts.push_back(full(dtype, with_extent(shape, axis, position - done), {}));
  };
  for (auto first = patches.begin(), last = first; first != patches.end(); first = last) {
    const int64_t begin = first->offsets[axis];
    int64_t end = begin + 1;
    for (; last != patches.end() && last->offsets[axis] < end; ++last)
      end = std::max(end, end_along(*last, axis));
    if (end - begin == shape[axis]) return std::nullopt;
    std::vector<Patch> stretch(std::make_move_iterator(first), std::make_move_iterator(last));
    for (Patch& patch : stretch) patch.offsets[axis] -= begin;
    zeros_up_to(begin);
    parts.push_back(assemble_within(depth, with_extent(shape, axis, end - begin), std::move(stretch), adder));
    done = end;
  }
  zeros_up_to(shape[axis]);
  return concatenate(parts, axis);
}

/// Folds an axis on which all patches have one step into rows of that length, where each patch is a column.
std::optional<Value> interleave_along(int axis, int depth, const Dims& shape, std::vector<Patch>& patches,
                                      Adder& adder) {
  int64_t step = 0;
  for (const Patch& patch : patches) {
    if (count_along(patch, axis) == 1) continue;
    if (step != 0 && patch.steps[axis] != step) return std::nullopt;
    step = patch.steps[axis];
  }
  if (step <= 1) return std::nullopt;

  for (Patch& patch : patches) {
    patch.value = expand_dims(patch.value, {axis + 1});
    patch.offsets.insert(axis + 1, patch.offsets[axis] % step);
    patch.offsets[axis] /= step;
    patch.steps[axis] = 1;
    patch.steps.insert(axis + 1, 1);
  }
  const int64_t rows = ceil_div(shape[axis], step);
  Dims folded = with_extent(shape, axis, rows);
  folded.insert(axis + 1, step);
  const Value joined = assemble_within(depth, folded, std::move(patches), adder);
  return window_along("gradient", reshape(joined, with_extent(shape, axis, rows * step)), axis, 0, 1,
                      shape[axis]);
}

Value assemble_within(int depth, const Dims& shape, std::vector<Patch> patches, Adder& adder) {
  if (patches.size() == 1 && patches[0].value.shape() == shape) return patches[0].value;
  if (depth == 0) return adder.add(shape, patches);
  for (const auto separate : {cut_along, interleave_along}) {
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (auto joined = separate(axis, depth - 1, shape, patches, adder)) return *std::move(joined);
    }
  }
  return adder.add(shape, patches);
}

}  // namespace

Patch whole_patch(Value value) {
  const size_t rank = value.rank();
  return {std::move(value), Dims(rank, 0), Dims(rank, 1)};
}

Value assemble(const Dims& shape, std::vector<Patch> patches, Adder& adder) {
  return assemble_within(kMaxDepth, shape, std::move(patches), adder);
}

}  // namespace restride
