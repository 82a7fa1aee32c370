#pragma once

#include "fuse/piece.h"
#include "restride/span.h"

namespace restride::fuse {

/// Sends the element with row-major index (i, j, ...) of `shape` to `offset + i * strides[0] + ...`. This is
/// a transpose, an operand's place in a concat, and the store into a strided output.
Pieces scatter(Pieces pieces, Ints shape, Ints strides, int64_t offset, size_t cap);

/// The one piece that reads a strided tensor.
Piece strided_piece(int source, Ints shape, Ints strides);

}  // namespace restride::fuse
