#include "fuse/piece.h"

#include <numeric>

#include "tensor/shape.h"

namespace restride::fuse {
namespace {

// How far the loops that do not step by whole rows move.
int64_t reach_within_rows(const Piece& piece, int64_t length, size_t first_loop) {
  int64_t reach = 0;
  for (size_t i = first_loop; i < piece.loops.size(); ++i) {
    const Loop& loop = piece.loops[i];
    if (loop.dst < length || loop.dst % length != 0) reach += (loop.extent - 1) * loop.dst;
  }
  return reach;
}

}  // namespace

void normalize(Piece& piece) {
  Loops& loops = piece.loops;
  size_t count = 0;
  for (Loop loop : loops) {
    if (loop.extent == 1) continue;
    if (loop.dst < 0) {
      piece.dst += (loop.extent - 1) * loop.dst;
      piece.src += (loop.extent - 1) * loop.src;
      loop = {loop.extent, -loop.dst, -loop.src};
    }
    size_t at = count++;
    for (; at > 0 && loops[at - 1].dst < loop.dst; --at) loops[at] = loops[at - 1];
    loops[at] = loop;
  }

  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    Loop inner = loops[i];
    if (kept > 0 && loops[kept - 1].dst == inner.extent * inner.dst &&
        loops[kept - 1].src == inner.extent * inner.src) {
      inner.extent *= loops[--kept].extent;
    }
    loops[kept++] = inner;
  }
  loops.resize(kept);
}

void sort_by_destination(Pieces& pieces) {
  if (std::ranges::is_sorted(pieces, {}, &Piece::dst)) return;
  // Pieces are large, so sort their keys and move each once.
  SmallVector<Piece*, 64> order;
  for (Piece& piece : pieces) order.push_back(&piece);
  std::ranges::sort(order, {}, &Piece::dst);
  Pieces sorted;
  sorted.reserve(pieces.size());
  for (Piece* piece : order) sorted.push_back(std::move(*piece));
  pieces = std::move(sorted);
}

Piece narrowed(const Piece& piece, size_t loop, int64_t first, int64_t count) {
  Piece part = piece;
  part.dst += first * piece.loops[loop].dst;
  part.src += first * piece.loops[loop].src;
  part.loops[loop].extent = count;
  if (count == 1) part.loops.erase(loop);
  return part;
}

bool is_aligned(const Piece& piece, Rows rows, size_t first_loop) {
  return floor_mod(piece.dst - rows.origin, rows.length) + reach_within_rows(piece, rows.length, first_loop) <
         rows.length;
}

void align(const Piece& piece, Rows rows, PieceList& aligned, size_t first_loop) {
  if (is_aligned(piece, rows, first_loop)) return aligned.add(piece);

  size_t at = first_loop;
  while (piece.loops[at].dst % rows.length == 0) ++at;
  const Loop loop = piece.loops[at];
  const int64_t column = floor_mod(piece.dst - rows.origin, rows.length);
  const int64_t period = rows.length / std::gcd(loop.dst, rows.length);
  const auto align_part = [&](int64_t first, int64_t count) {
    if (count > 0) align(narrowed(piece, at, first, count), rows, aligned, first_loop);
  };

  if (loop.extent >= 2 * period) {
    // Finishing the first row before starting the periods leaves one solid block instead of two slanted ones.
    if (period * loop.dst == rows.length && column >= loop.dst) {
      const int64_t head = period - column / loop.dst;
      align_part(0, head);
      return align_part(head, loop.extent - head);
    }
    Piece periods = piece;
    periods.loops[at].extent = period;
    periods.loops.insert(at, {loop.extent / period, period * loop.dst, period * loop.src});
    align(periods, rows, aligned, first_loop);
    return align_part(loop.extent - loop.extent % period, loop.extent % period);
  }

  // Nothing repeats: take as many iterations at a time as stay in a row, or one that straddles.
  const int64_t inner_reach = reach_within_rows(piece, rows.length, at + 1);
  for (int64_t first = 0, count = 0; first < loop.extent; first += count) {
    const int64_t room = rows.length - 1 - (column + first * loop.dst) % rows.length - inner_reach;
    count = room < 0 ? 1 : std::min(loop.extent - first, room / loop.dst + 1);
    align_part(first, count);
  }
}

void align(Pieces& pieces, int64_t row_length, size_t cap) {
  if (row_length == 1) return;
  if (std::ranges::all_of(pieces, [&](const Piece& piece) { return is_aligned(piece, {row_length}); }))
    return;
  PieceList aligned(cap);
  aligned.pieces.reserve(pieces.size() + 2);
  for (const Piece& piece : pieces) align(piece, {row_length}, aligned);
  pieces = std::move(aligned.pieces);
}

void clip(const Piece& piece, int64_t low, int64_t high, PieceList& inside) {
  const int64_t last = piece.last_dst();
  if (last < low || piece.dst > high) return;
  if (piece.dst >= low && last <= high) return inside.add(piece);

  // Loops nest, so at most one iteration of the outermost straddles each bound.
  const Loop& loop = piece.loops.front();
  const int64_t inner_last = piece.last_dst(1);
  const int64_t first_touching = std::max<int64_t>(ceil_div(low - inner_last, loop.dst), 0);
  const int64_t last_touching = std::min(floor_div(high - piece.dst, loop.dst), loop.extent - 1);
  const int64_t last_whole = std::min(floor_div(high - inner_last, loop.dst), loop.extent - 1);
  for (int64_t first = first_touching, count = 0; first <= last_touching; first += count) {
    const bool is_whole = piece.dst + first * loop.dst >= low && first <= last_whole;
    count = is_whole ? last_whole - first + 1 : 1;
    clip(narrowed(piece, 0, first, count), low, high, inside);
  }
}

}  // namespace restride::fuse
