// Cutting a tensor's index space along the faces of boxes that lie in it.
#pragma once

#include <functional>

#include "restride/ops.h"

namespace restride::graph {

struct Box {
  static Box whole(Ints shape) { return {Dims(shape.size()), Dims(shape)}; }

  Dims offsets;
  Dims sizes;
};

/// Tiles `region` with cells that each lie wholly inside or outside each box, and names the former boxes.
void for_each_cell(const Box& region, Span<Box> boxes,
                   const std::function<void(const Box& cell, Span<int> covering)>& visit);

/// `region` of the tensor that holds `parts[i]` at `boxes[i]` and `border` elsewhere, as a concat of slices.
Value mosaic(const Box& region, Span<Box> boxes, Span<Value> parts, DType dtype, const Scalar& border);

}  // namespace restride::graph
