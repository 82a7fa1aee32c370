#include "fuse/scatter.h"

namespace restride::fuse {

Pieces scatter(Pieces pieces, Ints shape, Ints strides, int64_t offset, size_t cap) {
  // Here a loop's `dst` is an axis's row-major stride and its `src` the new one. Axes that stay neighbours
  // have become one loop, so no piece is cut at a boundary that does not matter.
  const Loops axes = strided_piece(0, shape, strides).loops;
  for (const Loop& axis : axes) align(pieces, axis.dst, cap);

  const auto moved = [&](int64_t index) {
    int64_t result = 0;
    for (const Loop& axis : axes) {
      if (index < axis.dst) continue;
      result += index / axis.dst * axis.src;
      index %= axis.dst;
    }
    return result;
  };
  for (Piece& piece : pieces) {
    piece.dst = offset + moved(piece.dst);
    for (Loop& loop : piece.loops) loop.dst = moved(loop.dst);
    normalize(piece);
  }
  return pieces;
}

Piece strided_piece(int source, Ints shape, Ints strides) {
  Piece piece{source, 0, 0, {}};
  piece.loops.resize(shape.size());
  int64_t inner = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    piece.loops[axis] = {shape[axis], inner, strides[axis]};
    inner *= shape[axis];
  }
  normalize(piece);
  return piece;
}

}  // namespace restride::fuse
