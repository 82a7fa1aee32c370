#include "graph/boxes.h"

#include <numeric>

#include "tensor/shape.h"

namespace restride::graph {
namespace {

using Indices = std::vector<int>;

// Sweeps along an axis, and calls `visit(slab, boxes that cross it)` wherever a box begins or ends.
template <class Visit>
void for_each_slab(const Box& region, size_t axis, Span<Box> boxes, Indices waiting, Visit visit) {
  const auto begin_of = [&](int box) { return boxes[box].offsets[axis]; };
  const auto end_of = [&](int box) { return begin_of(box) + boxes[box].sizes[axis]; };
  std::ranges::stable_sort(waiting, {}, begin_of);

  const int64_t end = region.offsets[axis] + region.sizes[axis];
  Box slab = region;
  Indices crossing;
  auto next = waiting.begin();
  for (int64_t at = region.offsets[axis]; at < end; at += slab.sizes[axis]) {
    for (; next != waiting.end() && begin_of(*next) <= at; ++next) crossing.push_back(*next);
    std::erase_if(crossing, [&](int box) { return end_of(box) <= at; });
    int64_t cut = next == waiting.end() ? end : std::min(end, begin_of(*next));
    for (const int box : crossing) cut = std::min(cut, end_of(box));
    slab.offsets[axis] = at;
    slab.sizes[axis] = cut - at;
    visit(slab, crossing);
  }
}

Indices nonempty(Span<Box> boxes) {
  Indices all(boxes.size());
  std::ranges::iota(all, 0);
  std::erase_if(all, [&](int box) { return product(boxes[box].sizes) == 0; });
  return all;
}

template <class Visit>
void visit_cells(const Box& region, size_t axis, Span<Box> boxes, const Indices& crossing, Visit& visit) {
  if (crossing.empty() || axis == region.sizes.size()) return visit(region, crossing);
  for_each_slab(region, axis, boxes, crossing, [&](const Box& slab, const Indices& inner) {
    visit_cells(slab, axis + 1, boxes, inner, visit);
  });
}

struct Mosaic {
  Span<Box> boxes;
  Span<Value> parts;
  DType dtype;
  const Scalar& border;

  Value build(const Box& region, size_t axis, const Indices& crossing) const {
    if (crossing.empty()) return full(dtype, region.sizes, border);
    if (axis == region.sizes.size()) {
      Dims offsets = region.offsets;
      for (size_t i = 0; i < offsets.size(); ++i) offsets[i] -= boxes[crossing.front()].offsets[i];
      return slice(parts[crossing.front()], offsets, region.sizes);
    }
    std::vector<Value> slabs;
    for_each_slab(region, axis, boxes, crossing, [&](const Box& slab, const Indices& inner) {
      slabs.push_back(build(slab, axis + 1, inner));
    });
    return slabs.size() == 1 ? slabs.front() : concatenate(slabs, static_cast<int64_t>(axis));
  }
};

}  // namespace

void for_each_cell(const Box& region, Span<Box> boxes,
                   const std::function<void(const Box& cell, Span<int> covering)>& visit) {
  if (product(region.sizes) != 0) visit_cells(region, 0, boxes, nonempty(boxes), visit);
}

Value mosaic(const Box& region, Span<Box> boxes, Span<Value> parts, DType dtype, const Scalar& border) {
  return Mosaic{boxes, parts, dtype, border}.build(region, 0, nonempty(boxes));
}

}  // namespace restride::graph
