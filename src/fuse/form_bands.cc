#include "fuse/form_bands.h"

#include "tensor/shape.h"

namespace restride::fuse {
namespace {

using Neighbours = std::span<Piece>;

// Pieces are spelled out as segments if they have few, or if they are so small that one table holds them.
constexpr int64_t kFewSegments = 16;
constexpr int64_t kSmallBytes = 512;
constexpr int64_t kMaxRowBytes = 16 << 10;

// Sharing a loop cuts pieces, and sharing the next cuts those again, so both one cut and all have a cap.
size_t most_parts_of_one_cut(size_t pieces) { return 8 * pieces + 32; }
size_t most_added_by_all_cuts(size_t pieces) { return 8 * pieces + 4096; }

// Pieces whose destinations interleave, or several such clusters that follow each other without a gap.
struct Cluster {
  Neighbours pieces;
  int64_t end = 0;
  int64_t bytes = 0;
  int64_t segments = 0;
  bool fits_patterns = true;

  int64_t begin() const { return pieces.front().dst; }
  bool is_solid() const { return bytes == end - begin() && fits_patterns; }

  void extend(const Cluster& next) {
    pieces = {pieces.data(), pieces.size() + next.pieces.size()};
    end = std::max(end, next.end);
    bytes += next.bytes;
    segments += next.segments;
    fits_patterns = fits_patterns && next.fits_patterns;
  }
};

// Works on pieces of one source type and one list of casts. At depth d, their first d loops are shared: they
// have the same extents and destination strides.
class BandFormer {
 public:
  BandFormer(const Program& program, const Store& store, const Source& kind, std::vector<Band>& bands)
      : sources_(program.sources),
        target_(store.target),
        size_(store.dtype.size()),
        kind_(kind),
        bands_(bands),
        spare_pieces_(most_added_by_all_cuts(store.pieces.size())) {}

  void form(Pieces pieces, size_t depth) {
    sort_by_destination(pieces);
    Cluster row;
    const auto finish_row = [&] {
      if (!row.pieces.empty()) add_band(row.pieces, depth);
      row = {};
    };
    for (Neighbours rest = pieces; !rest.empty();) {
      const Cluster cluster = first_cluster(rest, depth);
      rest = rest.subspan(cluster.pieces.size());
      if (!can_spell_out(cluster)) {
        finish_row();
        if (!share_outer_loop(cluster.pieces, depth)) {
          for (Piece& piece : cluster.pieces) add_band({&piece, 1}, depth);
        }
      } else if (!row.pieces.empty() && row.end == cluster.begin() &&
                 row.bytes + cluster.bytes <= kMaxRowBytes &&
                 row.segments + cluster.segments <= kMaxStreams) {
        row.extend(cluster);
      } else {
        finish_row();
        row = cluster;
      }
    }
    finish_row();
  }

 private:
  bool is_constant(const Piece& piece) const { return sources_[piece.source].place.space == Space::constant; }

  // The number of elements that are adjacent on both sides.
  int64_t run_length(const Piece& piece, size_t depth) const {
    if (piece.loops.size() == depth) return 1;
    const Loop& loop = piece.loops.back();
    return loop.dst == size_ && (is_constant(piece) || loop.src == kind_.dtype.size()) ? loop.extent : 1;
  }

  Cluster alone(Piece& piece, size_t depth) const {
    const int64_t run = run_length(piece, depth);
    const int64_t elements = piece.size(depth);
    return {{&piece, 1},
            piece.last_dst(depth) + size_,
            elements * size_,
            elements / run,
            !is_constant(piece) || run * kind_.dtype.size() <= kPatternBytes};
  }

  Cluster first_cluster(Neighbours pieces, size_t depth) const {
    Cluster cluster = alone(pieces.front(), depth);
    for (size_t i = 1; i < pieces.size() && pieces[i].dst < cluster.end; ++i)
      cluster.extend(alone(pieces[i], depth));
    return cluster;
  }

  bool can_spell_out(const Cluster& cluster) const {
    if (!cluster.is_solid() || cluster.bytes > kMaxRowBytes) return false;
    const int64_t source_bytes = cluster.bytes / size_ * kind_.dtype.size();
    return cluster.segments <= kFewSegments ||
           (source_bytes <= kSmallBytes && cluster.segments <= kMaxStreams);
  }

  // Cuts the cluster into rows of its largest stride, and forms bands from each range of rows in which the
  // same pieces take part. Returns false, having done nothing, if that would take too many pieces.
  bool share_outer_loop(Neighbours pieces, size_t depth) {
    if (pieces.size() == 1) return false;
    Rows rows{0, pieces.front().dst};
    for (const Piece& piece : pieces) {
      if (piece.loops.size() > depth) rows.length = std::max(rows.length, piece.loops[depth].dst);
    }
    const size_t budget = std::min(most_parts_of_one_cut(pieces.size()), pieces.size() + spare_pieces_);
    PieceList aligned(budget);
    try {
      for (const Piece& piece : pieces) align(piece, rows, aligned, depth);
    } catch (const TooManyPieces&) {
      return false;
    }

    const auto first_row = [&](const Piece& piece) { return (piece.dst - rows.origin) / rows.length; };
    Dims bounds;
    for (Piece& piece : aligned.pieces) {
      if (piece.loops.size() == depth || piece.loops[depth].dst < rows.length)
        piece.loops.insert(depth, {1, rows.length, 0});
      if (piece.loops[depth].dst != rows.length || piece.last_dst(depth + 1) - piece.dst >= rows.length)
        return false;
      bounds.push_back(first_row(piece));
      bounds.push_back(first_row(piece) + piece.loops[depth].extent);
    }
    std::ranges::sort(bounds);
    bounds.resize(std::unique(bounds.begin(), bounds.end()) - bounds.begin());

    std::vector<Pieces> ranges(bounds.size() - 1);
    size_t count = 0;
    for (const Piece& piece : aligned.pieces) {
      const int64_t first = first_row(piece);
      const Loop& loop = piece.loops[depth];
      for (const int64_t* bound = std::ranges::lower_bound(bounds, first); *bound < first + loop.extent;
           ++bound) {
        if (++count > budget) return false;
        Piece& part = ranges[bound - bounds.begin()].emplace_back(piece);
        part.dst += (*bound - first) * loop.dst;
        part.src += (*bound - first) * loop.src;
        part.loops[depth].extent = bound[1] - bound[0];
      }
    }
    spare_pieces_ -= count - pieces.size();
    for (Pieces& range : ranges) form(std::move(range), depth + 1);
    return true;
  }

  // A piece on its own keeps all its loops; side by side, pieces keep the shared ones.
  void add_band(Neighbours pieces, size_t depth) {
    const Piece& first = pieces.front();
    if (pieces.size() == 1) depth = first.loops.size();
    Band band{{target_, first.dst, kind_.dtype, kind_.casts}};
    band.loops.reserve(depth + 2);
    for (size_t i = 0; i < depth; ++i) band.loops.push_back({first.loops[i].extent, first.loops[i].dst, {}});

    // Kernels treat the first stream best, so it should not be a constant.
    const auto moving = std::ranges::find_if(pieces, [&](const Piece& piece) { return !is_constant(piece); });
    if (moving != pieces.end()) stream_of(*moving, band);

    placed_.clear();
    for (const Piece& piece : pieces) {
      const int stream = &piece == std::to_address(moving) ? 0 : stream_of(piece, band);
      const int64_t run = run_length(piece, depth);
      const Segment segment{piece.src - band.streams[stream].offset, run * kind_.dtype.size(), stream};
      spell_out(std::span(piece.loops).subspan(depth, piece.loops.size() - depth - (run > 1 ? 1 : 0)),
                {piece.dst, segment});
    }
    if (!std::ranges::is_sorted(placed_, {}, &Placed::dst)) std::ranges::sort(placed_, {}, &Placed::dst);
    for (const Placed& placed : placed_) band.append(placed.segment);
    bands_.push_back(std::move(band));
  }

  int stream_of(const Piece& piece, Band& band) const {
    const Source& source = sources_[piece.source];
    const int count = static_cast<int>(band.streams.size());
    // A stream that is missed here is merely followed twice, so the search need not be quadratic.
    for (int stream = count - 1; stream >= std::max(count - 8, 0); --stream) {
      const auto same_stride = [&](const BandLoop& a, const Loop& b) { return a.src[stream] == b.src; };
      const Stream& known = band.streams[stream];
      if (known.place == source.place && known.readable.begin == source.readable.begin &&
          std::equal(band.loops.begin(), band.loops.end(), piece.loops.begin(), same_stride)) {
        return stream;
      }
    }
    band.streams.push_back({source.place, piece.src, source.readable});
    for (size_t i = 0; i < band.loops.size(); ++i) band.loops[i].src.push_back(piece.loops[i].src);
    return count;
  }

  struct Placed {
    int64_t dst;
    Segment segment;
  };

  void spell_out(std::span<const Loop> loops, Placed placed) {
    if (loops.empty()) return placed_.push_back(placed);
    for (int64_t i = 0; i < loops[0].extent; ++i) {
      spell_out(loops.subspan(1), placed);
      placed.dst += loops[0].dst;
      placed.segment.offset += loops[0].src;
    }
  }

  const std::vector<Source>& sources_;
  const Place target_;
  const int64_t size_;
  const Source& kind_;
  std::vector<Band>& bands_;
  size_t spare_pieces_;
  SmallVector<Placed, 64> placed_;
};

}  // namespace

void form_bands(const Program& program, Store store, std::vector<Band>& bands) {
  // A band is moved in its source type and then cast as a whole, so it holds pieces of one kind.
  Pieces& pieces = store.pieces;
  while (!pieces.empty()) {
    const Source& kind = program.sources[pieces.front().source];
    const auto others = std::partition(pieces.begin(), pieces.end(), [&](const Piece& piece) {
      const Source& source = program.sources[piece.source];
      return source.casts == kind.casts && (kind.casts.empty() || source.dtype == kind.dtype);
    });
    Pieces rest(others, pieces.end());
    pieces.erase(others, pieces.end());
    BandFormer(program, store, kind, bands).form(std::exchange(pieces, std::move(rest)), 0);
  }
}

}  // namespace restride::fuse
