#include "fuse/axis_view.h"

#include "tensor/shape.h"

namespace restride::fuse {
namespace {

// Where patterns interleave, a run looks at many that it does not read. So many cost as much as one piece.
constexpr size_t kMissesPerPiece = 16;

// The parts of a one-dimensional pattern that a run reads, with the run's `i` as their destination. Returns
// how many more it has looked at in vain.
size_t read_window(const Piece& along, const AxisRun& run, int64_t low, int64_t high, PieceList& window) {
  const int64_t step = std::abs(run.step);
  size_t misses = 0;
  if (step == 1) {
    clip(along, low, high, window);
  } else {
    // In rows of `step` indices, the run reads the first column.
    PieceList inside(SIZE_MAX);
    clip(along, low, high, inside);
    for (const Piece& part : inside.pieces) align(part, {step, low}, window);
    misses = std::erase_if(window.pieces, [&](const Piece& part) { return (part.dst - low) % step != 0; });
  }
  for (Piece& part : window.pieces) {
    part.dst = (part.dst - run.from) / run.step;
    for (Loop& loop : part.loops) {
      if (loop.dst % step != 0) loop.extent = 1;
      loop.dst /= run.step;
    }
  }
  return misses + (window.pieces.empty() ? 1 : 0);
}

}  // namespace

AxisView::AxisView(Pieces pieces, Ints shape, int axis, Budget& budget)
    : axis_(axis), outer_size_(product(shape.first(axis))), inner_size_(product(shape.subspan(axis + 1))) {
  const int64_t slab = shape[axis] * inner_size_;
  if (outer_size_ > 1) align(pieces, slab, budget.cap());
  align(pieces, inner_size_, budget.cap());
  budget.spend(pieces.size());

  pieces_.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    Factored& factored = pieces_.emplace_back();
    factored.along = {piece.source, piece.dst % slab / inner_size_, piece.src, {}};
    factored.outer_offset = piece.dst / slab;
    factored.inner_offset = piece.dst % inner_size_;
    for (const Loop& loop : piece.loops) {
      if (loop.dst >= slab) {
        factored.outer.push_back({loop.extent, loop.dst / slab, loop.src});
      } else if (loop.dst >= inner_size_) {
        factored.along.loops.push_back({loop.extent, loop.dst / inner_size_, loop.src});
      } else {
        factored.inner.push_back(loop);
      }
    }
    entries_.push_back({factored.along.dst, factored.along.last_dst(), entries_.size()});
  }
  std::ranges::sort(entries_, {}, &Entry::first);
  for (size_t i = 1; i < entries_.size(); ++i)
    entries_[i].furthest = std::max(entries_[i].furthest, entries_[i - 1].furthest);
}

Pieces AxisView::remap(Span<AxisRun> runs, int64_t new_extent, const ConstantSource& constant_source,
                       Budget& budget) const {
  PieceList result(budget.cap());
  PieceList window(budget.cap());
  size_t misses = 0;
  result.pieces.reserve(std::max(runs.size(), std::min<size_t>(runs.size() * pieces_.size(), 32)));
  for (const AxisRun& run : runs) {
    if (run.from < 0) {
      const Factored everywhere{
          {constant_source(~run.from), 0, 0, {}}, {{outer_size_, 1, 0}}, {{inner_size_, 1, 0}}, 0, 0};
      result.add(placed(everywhere, everywhere.along, run, new_extent));
      continue;
    }
    const int64_t last = run.from + (run.count - 1) * run.step;
    const auto [low, high] = std::minmax(run.from, last);
    const Entry* entry = std::ranges::lower_bound(entries_, low, {}, &Entry::furthest);
    for (; entry != entries_.end() && entry->first <= high; ++entry) {
      const Factored& piece = pieces_[entry->piece];
      window.pieces.clear();
      misses += read_window(piece.along, run, low, high, window);
      if (misses > kMissesPerPiece * budget.cap()) throw TooManyPieces{};
      for (const Piece& part : window.pieces) result.add(placed(piece, part, run, new_extent));
    }
  }
  budget.spend(misses / kMissesPerPiece);
  return std::move(result.pieces);
}

Piece AxisView::placed(const Factored& rest, const Piece& window, const AxisRun& run,
                       int64_t new_extent) const {
  const int64_t slab = new_extent * inner_size_;
  const int64_t index = run.to + window.dst * run.to_step;
  Piece piece{
      window.source, rest.outer_offset * slab + index * inner_size_ + rest.inner_offset, window.src, {}};
  for (const Loop& loop : rest.outer) piece.loops.push_back({loop.extent, loop.dst * slab, loop.src});
  for (const Loop& loop : window.loops)
    piece.loops.push_back({loop.extent, loop.dst * run.to_step * inner_size_, loop.src});
  if (run.copies > 1) piece.loops.push_back({run.copies, run.copy_step * inner_size_, 0});
  piece.loops.append(rest.inner);
  normalize(piece);
  return piece;
}

}  // namespace restride::fuse
