#pragma once

#include "tensor/shape.h"

namespace restride::fuse {

/// A tensor's axes in logical order, each followed by its blocks: row-major order over these is that of the
/// logical shape, once blocked axes are padded to whole blocks.
struct ExpandedAxes {
  Dims padded_shape;
  Dims extents;
  Dims strides;

  explicit ExpandedAxes(const TensorDesc& desc) {
    const Layout& layout = desc.layout();
    if (layout.block_count() == 0) {
      padded_shape = extents = desc.shape();
      strides = desc.strides();
      return;
    }
    for (int axis = 0; axis < desc.rank(); ++axis) {
      extents.push_back(ceil_div(desc.shape()[axis], layout.lanes(axis)));
      strides.push_back(desc.strides()[axis]);
      padded_shape.push_back(extents.back() * layout.lanes(axis));
      for (int block = 0; block < layout.block_count(); ++block) {
        if (layout.block_axis(block) != axis) continue;
        extents.push_back(layout.block_size(block));
        strides.push_back(desc.strides()[desc.rank() + block]);
      }
    }
  }
};

}  // namespace restride::fuse
