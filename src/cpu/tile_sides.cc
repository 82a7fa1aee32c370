#include "cpu/tile_sides.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "tensor/shape.h"

namespace restride::cpu {
namespace {

constexpr int64_t kLongRowBytes = 1024;
// A stage takes a source row of this length whole, however few rows it wants.
constexpr int64_t kShortColumnBytes = 8 * kLine;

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

// The loop that reads on soonest after the rows so far. Across a gap, a tile makes rows that nobody wants,
// so at least a third must be real.
std::optional<size_t> next_source_loop(const Band& band, int64_t size) {
  std::optional<size_t> nearest;
  int64_t least = std::max(3 * size * std::ssize(band.rows), kLane / 2) + 1;
  for (size_t i = 0; i < band.loops.size(); ++i) {
    const int64_t stride = std::abs(band.common_src(band.loops[i]).value_or(0));
    const bool has_gap = stride > spanned_elements(band, size) * size;
    if (stride < spanned_elements(band, size) * size || stride >= least || stride % size != 0) continue;
    if (has_gap && (size > kLane / 2 || spanned_elements(band, size) * size >= kLine / 2)) continue;
    std::tie(nearest, least) = std::pair(i, stride);
  }
  return nearest;
}

int64_t most_rows(const Band& band, int64_t size) {
  const bool has_constant = std::ranges::any_of(band.streams, &Stream::is_constant);
  return has_constant ? std::min<int64_t>(kPatternBytes / size, kMaxTileRows) : kMaxTileRows;
}

}  // namespace

bool can_be_tile(const Band& band, int64_t size) {
  const int64_t rows = std::ssize(band.rows);
  return (rows > 1 || next_source_loop(band, size)) && band.row_bytes <= kMaxTileLength * size &&
         std::max(rows, spanned_elements(band, size)) <= most_rows(band, size) &&
         (rows + 1) * band.row_bytes <= kScratchBytes;
}

void grow_tile(Band& band, int64_t size, Sides target, std::vector<Band>& leftovers) {
  const auto steps_of = [&](size_t loop, int64_t side, int64_t wanted, int64_t limit,
                            int64_t whole = 0) -> int64_t {
    const int64_t extent = band.loops[loop].extent;
    if (3 * side > 2 * wanted) return 1;
    if (extent * side <= std::min(limit, whole)) return extent;
    return steps_for_side(side, wanted, std::min(limit, 5 * wanted / 2), extent, size);
  };
  const int64_t whole_rows = target.trades_rows_for_length ? kShortColumnBytes / size : 0;
  // Scratch also holds one row for the gaps. Long rows must leave room for a few lines' worth of them.
  const int64_t room = kScratchBytes / size;
  for (;;) {
    const int64_t length = band.row_bytes / size;
    const int64_t rows = std::ssize(band.rows);
    const std::optional<size_t> loop = next_source_loop(band, size);
    const int64_t stride = loop ? band.common_src(band.loops[*loop]).value_or(0) : 0;
    const int64_t rows_limit = std::min(most_rows(band, size), room / length - 1);
    const int64_t more_rows =
        loop ? steps_of(*loop, std::max(std::abs(stride) / size, rows), target.rows, rows_limit, whole_rows)
             : 1;

    int64_t wanted_length = target.length;
    if (more_rows == 1 && target.trades_rows_for_length)
      wanted_length *=
          std::max<int64_t>(std::min(target.rows / rows, kLongRowBytes / size / target.length), 1);
    const int64_t length_limit =
        std::min<int64_t>(kMaxTileLength, room / (std::max(rows, 2 * kLine / size) + 1));
    const int64_t longer =
        band.rows_continue() ? steps_of(band.loops.size() - 1, length, wanted_length, length_limit) : 1;

    if (more_rows > 1 && (longer == 1 || rows * target.length < length * target.rows)) {
      if (stride < 0) band.reverse_loop(*loop);
      band.multiply_rows(*loop, more_rows, leftovers);
    } else if (longer > 1) {
      band.lengthen_rows(longer, leftovers);
    } else {
      return;
    }
  }
}

}  // namespace restride::cpu
