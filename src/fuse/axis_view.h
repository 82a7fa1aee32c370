#pragma once

#include <functional>

#include "fuse/budget.h"
#include "fuse/piece.h"

namespace restride::fuse {

/// A value's pieces, each factored into its pattern along one axis and the rest. An index map along that axis
/// then only has to handle the one-dimensional patterns.
class AxisView {
 public:
  AxisView(Pieces pieces, Ints shape, int axis, Budget& budget);

  int axis() const { return axis_; }

  /// The source of the constant at an offset in `Node::constants`.
  using ConstantSource = std::function<int(int64_t offset)>;

  /// The pieces after `runs` have given the axis a new extent.
  Pieces remap(Span<AxisRun> runs, int64_t new_extent, const ConstantSource& constant_source,
               Budget& budget) const;

 private:
  struct Factored {
    Piece along;  // its destination is the index on the axis
    Loops outer;  // their destination strides count whole slabs of the axis
    Loops inner;
    int64_t outer_offset;
    int64_t inner_offset;
  };
  struct Entry {
    int64_t first;
    int64_t furthest;  // the last index that this or an earlier entry covers
    size_t piece;
  };

  Piece placed(const Factored& rest, const Piece& window, const AxisRun& run, int64_t new_extent) const;

  int axis_;
  int64_t outer_size_;
  int64_t inner_size_;
  std::vector<Factored> pieces_;
  // Sorted by first index, so that splitting a concat of n inputs is not quadratic.
  SmallVector<Entry, 8> entries_;
};

}  // namespace restride::fuse
