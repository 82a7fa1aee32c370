#include "fuse/merge.h"

#include <optional>

namespace restride::fuse {
namespace {

constexpr int kMergedAway = -1;

// The loop with a given destination stride: one of extent 1 if the piece has none.
Loop loop_with(const Piece& piece, int64_t stride) {
  const auto* found = std::ranges::find(piece.loops, stride, &Loop::dst);
  return found == piece.loops.end() ? Loop{1, stride, 0} : *found;
}

Loops loops_without(const Piece& piece, int64_t stride) {
  Loops others;
  for (const Loop& loop : piece.loops) {
    if (loop.dst != stride) others.push_back(loop);
  }
  return others;
}

bool loops_nest(const Piece& piece) {
  for (size_t i = 0; i < piece.loops.size(); ++i) {
    if (piece.last_dst(i + 1) - piece.dst >= piece.loops[i].dst) return false;
  }
  return true;
}

// The number of adjacent elements at the start of the destination.
int64_t solid_length(const Piece& piece) {
  int64_t length = 1;
  for (size_t i = piece.loops.size(); i-- > 0 && piece.loops[i].dst == length;)
    length *= piece.loops[i].extent;
  return length;
}

// `a` and then `b` as one loop with the given destination stride.
std::optional<Piece> joined(const Piece& a, const Piece& b, int64_t stride) {
  if (a.source != b.source) return std::nullopt;
  const Loop head = loop_with(a, stride);
  const Loop tail = loop_with(b, stride);
  const int64_t step = head.extent > 1 ? head.src : b.src - a.src;
  if (b.dst != a.dst + head.extent * stride || b.src != a.src + head.extent * step) return std::nullopt;
  if (tail.extent > 1 && tail.src != step) return std::nullopt;

  Piece both{a.source, a.dst, a.src, loops_without(a, stride)};
  if (both.loops != loops_without(b, stride)) return std::nullopt;
  both.loops.push_back({head.extent + tail.extent, stride, step});
  normalize(both);
  if (!loops_nest(both)) return std::nullopt;
  return both;
}

class Merger {
 public:
  explicit Merger(Pieces& pieces) : pieces_(pieces) {}

  // Merges `piece` with one neighbour, if it can.
  bool grow(Piece& piece) {
    if (piece.source == kMergedAway) return false;
    for (const Loop loop : piece.loops) {
      if (join(&piece, starting_at(piece.dst + loop.extent * loop.dst), loop.dst)) return true;
      if (join(starting_at(piece.dst - loop.dst), &piece, loop.dst)) return true;
    }
    const int64_t length = solid_length(piece);
    return join(&piece, starting_at(piece.dst + length), length);
  }

 private:
  Piece* starting_at(int64_t dst) {
    const auto found = std::ranges::lower_bound(pieces_, dst, {}, &Piece::dst);
    return found != pieces_.end() && found->dst == dst && found->source != kMergedAway ? &*found : nullptr;
  }

  static bool join(Piece* a, Piece* b, int64_t stride) {
    if (a == nullptr || b == nullptr) return false;
    std::optional<Piece> both = joined(*a, *b, stride);
    if (!both) return false;
    *a = std::move(*both);
    b->source = kMergedAway;
    return true;
  }

  Pieces& pieces_;
};

}  // namespace

void merge(Pieces& pieces) {
  if (pieces.size() < 2) return;
  sort_by_destination(pieces);
  const auto may_share_a_source = [](const Piece& a, const Piece& b) { return a.source >= b.source; };
  if (std::ranges::adjacent_find(pieces, may_share_a_source) == pieces.end()) return;
  Merger merger(pieces);
  do {
    for (Piece& piece : pieces) {
      while (merger.grow(piece)) {
      }
    }
  } while (std::erase_if(pieces, [](const Piece& piece) { return piece.source == kMergedAway; }) != 0);
}

}  // namespace restride::fuse
