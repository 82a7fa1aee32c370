// The index algebra's one data type. A value is covered by disjoint pieces, each a loop nest.
#pragma once

#include <vector>

#include "restride/small_vector.h"

namespace restride::fuse {

struct Loop {
  int64_t extent;
  int64_t dst;  // the stride on the side that is written
  int64_t src;  // negative to reflect, 0 to broadcast

  friend bool operator==(const Loop&, const Loop&) = default;
};

using Loops = SmallVector<Loop, 6>;

/// For every index of its loops:  target[dst + sum(i * loop.dst)] = source[src + sum(i * loop.src)].
///
/// The source side counts bytes. While a chain is being composed, the destination side counts elements in
/// the row-major order of the value's shape, which makes reshape free; in a finished program it counts bytes.
struct Piece {
  int source = 0;
  int64_t dst = 0;
  int64_t src = 0;
  Loops loops;  // outermost first

  /// The offset of the last element that the loops from `first_loop` on write.
  int64_t last_dst(size_t first_loop = 0) const {
    int64_t last = dst;
    for (size_t i = first_loop; i < loops.size(); ++i) last += (loops[i].extent - 1) * loops[i].dst;
    return last;
  }
  int64_t size(size_t first_loop = 0) const {
    int64_t elements = 1;
    for (size_t i = first_loop; i < loops.size(); ++i) elements *= loops[i].extent;
    return elements;
  }
};

using Pieces = std::vector<Piece>;

/// Thrown when a result has no small description.
struct TooManyPieces {};

/// Collects pieces, up to a cap.
class PieceList {
 public:
  explicit PieceList(size_t cap) : cap_(cap) {}

  void add(Piece piece) {
    if (pieces.size() >= cap_) throw TooManyPieces{};
    pieces.push_back(std::move(piece));
  }

  Pieces pieces;

 private:
  size_t cap_;
};

/// The canonical form: destination strides positive and descending, no loop of extent 1, and no two loops
/// that could be one.
void normalize(Piece& piece);

void sort_by_destination(Pieces& pieces);

/// `count` iterations of one loop, from `first`. If that is one iteration, the loop goes.
Piece narrowed(const Piece& piece, size_t loop, int64_t first, int64_t count);

/// Rows of `length` destination units, one of which starts at `origin`.
struct Rows {
  int64_t length;
  int64_t origin = 0;
};

/// Whether each loop from `first_loop` on either steps by whole rows or stays within one row.
bool is_aligned(const Piece& piece, Rows rows, size_t first_loop = 0);

/// Cuts a piece into aligned ones: it splits loops where extents divide, and the piece where they do not.
void align(const Piece& piece, Rows rows, PieceList& aligned, size_t first_loop = 0);

/// The same for a list, in place.
void align(Pieces& pieces, int64_t row_length, size_t cap);

/// The parts of a piece whose destination lies in [low, high].
void clip(const Piece& piece, int64_t low, int64_t high, PieceList& inside);

}  // namespace restride::fuse
