// Shapes a band into a tile: rows that are adjacent in the output, read from columns that are in the source.
#include <bit>
#include <cmath>
#include <numeric>

#include "cpu/recipes.h"
#include "tensor/shape.h"

namespace restride::cpu {
namespace {

// The elements that a tile should have along each side.
struct Sides {
  int64_t length;
  int64_t rows;
};

// How many steps of a loop bring a side of `length` elements near `target` but not past `limit`. Sides of
// whole lines waste nothing, and counts that divide the loop leave no other band behind.
int64_t steps_for_side(int64_t length, int64_t target, int64_t limit, int64_t extent, int64_t element_size) {
  if (extent * length <= limit) return extent;
  const int64_t per_line =
      std::max<int64_t>(kLine / static_cast<int64_t>(std::bit_ceil<uint64_t>(element_size)), 1);
  int64_t best = 1;
  double least = HUGE_VAL;
  const auto consider = [&](int64_t steps) {
    if (steps < 2 || steps > extent) return;
    const bool divides = extent % steps == 0;
    if ((divides ? 1 : 2) * steps * length > limit || (!divides && extent < 2 * steps)) return;
    const auto side = static_cast<double>(steps * length);
    const double distance = std::max(side / static_cast<double>(target), static_cast<double>(target) / side);
    const double penalty = static_cast<double>(round_up(steps * length, per_line)) / side + 0.08 * distance +
                           (divides ? 0 : 0.1);
    if (penalty < least) std::tie(least, best) = std::pair(penalty, steps);
  };
  const int64_t unit = per_line / std::gcd(length, per_line);
  for (int64_t steps = unit; steps * length <= limit; steps += unit) consider(steps);
  if (best > 1 && unit * length <= target) return best;
  for (int64_t steps = std::min(target, limit / 2) / length / 2; steps * length <= limit; ++steps)
    consider(steps);
  return best;
}

class Tiler {
 public:
  Tiler(const Band& band, int64_t element_size) : band_(band), size_(element_size) {}

  // The loop that reads on soonest after the rows so far. Across a gap, a tile makes rows that nobody wants,
  // so at least a third must be real.
  std::optional<size_t> next_source_loop() const {
    std::optional<size_t> nearest;
    int64_t least = std::max(3 * size_ * std::ssize(band_.rows), kLane / 2) + 1;
    for (size_t i = 0; i < band_.loops.size(); ++i) {
      const int64_t stride = std::abs(band_.common_src(band_.loops[i]).value_or(0));
      const bool has_gap = stride > source_elements() * size_;
      if (stride < source_elements() * size_ || stride >= least || stride % size_ != 0) continue;
      if (has_gap && (size_ > kLane / 2 || source_elements() * size_ >= kLine)) continue;
      std::tie(nearest, least) = std::pair(i, stride);
    }
    return nearest;
  }

  // Grows the shorter side by one loop at a time, so that each side may be a group of small axes.
  void grow(Sides target) {
    const bool has_constant = std::ranges::any_of(band_.streams, &Stream::is_constant);
    const int64_t most_rows =
        has_constant ? std::min<int64_t>(kPatternBytes / size_, kMaxTileRows) : kMaxTileRows;
    for (;;) {
      const int64_t length = band_.row_bytes / size_;
      const int64_t rows = std::ssize(band_.rows);
      const auto steps_of = [&](size_t loop, int64_t side, int64_t wanted, int64_t limit) -> int64_t {
        if (3 * side > 2 * wanted) return 1;
        return steps_for_side(side, wanted, std::min(limit, 5 * wanted / 2), band_.loops[loop].extent, size_);
      };
      // Scratch also holds one row for the gaps. Long rows must leave room for a few lines' worth of them.
      const int64_t room = kScratchBytes / size_;
      const std::optional<size_t> loop = next_source_loop();
      const int64_t stride = loop ? band_.common_src(band_.loops[*loop]).value_or(0) : 0;
      const int64_t more_rows = loop ? steps_of(*loop, std::abs(stride) / size_, target.rows,
                                                std::min(most_rows, room / length - 1))
                                     : 1;
      const int64_t longer =
          band_.rows_continue()
              ? steps_of(band_.loops.size() - 1, length, target.length,
                         std::min<int64_t>(kMaxTileLength, room / (std::max(rows, 2 * kLine / size_) + 1)))
              : 1;
      if (more_rows > 1 && (longer == 1 || rows * target.length < length * target.rows)) {
        if (stride < 0) band_.reverse_loop(*loop);
        band_.multiply_rows(*loop, more_rows, leftovers_);
      } else if (longer > 1) {
        band_.lengthen_rows(longer, leftovers_);
      } else {
        return;
      }
    }
  }

  std::optional<Choice> finish(const Kernels& kernels, bool may_stream) && {
    const int64_t length = band_.row_bytes / size_;
    int64_t rows = source_elements();
    const bool can_read_on = kLane % size_ == 0 && length * size_ >= kLane && rows * size_ < kLane;
    if (can_read_on && 3 * rows * size_ > kLane && keep_reads_inside(kLane)) rows = kLane / size_;
    const TileKernel tile = kernels.tile(size_, length, rows, false);
    if (tile.kernel == nullptr) return std::nullopt;

    Recipe recipe{Family::tile, tile.kernel, tables(rows, tile), nullptr, cost(tile, rows, kernels)};
    if (may_stream && rows == std::ssize(band_.rows) && band_.row_bytes % kLine == 0 &&
        keeps_line_alignment(band_)) {
      const TileKernel streaming = kernels.tile(size_, length, rows, true);
      if (streaming.streams) recipe.streaming_kernel = streaming.kernel;
    }
    return Choice{std::move(band_), std::move(recipe), std::move(leftovers_)};
  }

 private:
  // From the first row's element to the last's, gaps included.
  int64_t source_elements() const { return band_.rows.back().src / size_ + 1; }

  // Leaves out the steps at which reading that many bytes from each element would pass the end of the source.
  bool keep_reads_inside(int64_t bytes) {
    if (band_.streams.size() != 1 || band_.loops.empty()) return false;
    const Segment& last =
        *std::ranges::max_element(band_.segments, {}, [](const Segment& s) { return s.offset + s.length; });
    const int64_t excess =
        band_.travel(0).second + last.offset + last.length - size_ + bytes - band_.streams[0].readable.end;
    if (excess <= 0) return true;
    const auto loop = std::ranges::max_element(
        band_.loops, {}, [&](const BandLoop& l) { return std::abs(l.src[0]) >= excess ? l.extent : 0; });
    if (std::abs(loop->src[0]) < excess || loop->extent < 3) return false;
    band_.leave_over_highest_step(loop - band_.loops.begin(), leftovers_);
    return true;
  }

  Tables tables(int64_t rows, const TileKernel& tile) const {
    Tables tables;
    tables.row_count = rows;
    tables.segments.reserve(band_.row_bytes / size_);
    tables.offsets.reserve(band_.row_bytes / size_);
    for (const Segment& segment : band_.segments) {
      const int64_t step = band_.streams[segment.stream].is_constant() ? 0 : 1;
      for (int64_t at = 0; at < segment.length; at += size_) {
        tables.offsets.push_back(segment.offset + at * step);
        tables.segments.push_back({tables.offsets.back(), size_, segment.stream});
      }
    }
    if (std::ssize(tables.segments) < tile.out_elements) tables.short_row_bytes = band_.row_bytes;
    while (std::ssize(tables.segments) < tile.out_elements) {
      tables.offsets.push_back(tables.offsets.back());
      tables.segments.push_back(Segment(tables.segments.back()));
    }
    return tables;
  }

  // Register tiles overlap where a side is no multiple of theirs.
  double cost(const TileKernel& tile, int64_t rows, const Kernels& kernels) const {
    const auto count = static_cast<double>(ceil_div(rows, tile.in_elements) *
                                           ceil_div(band_.row_bytes / size_, tile.out_elements));
    const bool is_narrow = std::min(tile.in_elements, tile.out_elements) * size_ <= kLane;
    double cycles = 2 + std::max(tile.in_elements, tile.out_elements) * (is_narrow ? 1.2 : 2.5);
    if (tile.moves_elements) cycles = 4 * (1.2 + static_cast<double>(size_) / kernels.vector_width);
    const double staging = has_gaps(band_, size_) ? 4.0 / static_cast<double>(band_.row_bytes) + 0.02 : 0;
    return cycles * count / static_cast<double>(std::ssize(band_.rows) * band_.row_bytes) + staging;
  }

  Band band_;
  int64_t size_;
  std::vector<Band> leftovers_;
};

}  // namespace

std::optional<Choice> try_tile(const Band& band, const Setting& setting) {
  int64_t size = 0;
  for (const Segment& segment : band.segments) size = std::gcd(size, segment.length);
  // In cache, whole lines need no tile. From memory, every read and write should be several lines long.
  const int64_t largest = setting.overflows_cache ? 8 * kLine : kLine - 1;
  if (size > largest || band.row_bytes > kMaxTileLength * size || !Tiler(band, size).next_source_loop())
    return std::nullopt;

  const auto elements_in = [&](int64_t bytes, int64_t least, int64_t most) {
    return std::clamp(bytes / size, least, most);
  };
  const auto tile = [&](Sides sides, bool may_stream) {
    Tiler tiler(band, size);
    tiler.grow(sides);
    return std::move(tiler).finish(setting.kernels, may_stream);
  };
  // All of these sides are empirical.
  const Sides in_cache{elements_in(4 * kLine, 16, 128), elements_in(4 * kLine, 16, 64)};
  if (!setting.overflows_cache) {
    std::optional<Choice> choice = tile(in_cache, false);
    // Colliding rows go through scratch, where longer ones make up for the extra copy.
    if (choice && rows_collide(choice->band))
      return tile({elements_in(8 * kLine, 16, 128), in_cache.rows}, false);
    return choice;
  }
  if (band.casts.empty()) {
    // Streamed lines may go anywhere, so such a tile reads as few rows as the prefetchers can follow.
    std::optional<Choice> choice =
        tile({std::max(kLine / size, std::min<int64_t>(in_cache.length, 32)), in_cache.rows}, true);
    if (choice && choice->recipe.streaming_kernel != nullptr) return choice;
  }
  std::optional<Choice> choice =
      tile({elements_in(16 * kLine, 12, 256), elements_in(4 * kLine, 12, 128)}, false);
  // The costs assume data in cache, where plain runs would win.
  if (choice && size >= kLine) choice->recipe.cost = 0;
  return choice;
}

}  // namespace restride::cpu
