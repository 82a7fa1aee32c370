#include <bit>
#include <cmath>
#include <numeric>

#include "cpu/recipes.h"
#include "tensor/shape.h"

namespace restride::cpu {
namespace {

// The loop that reads on where the band's rows end in the source.
std::optional<size_t> next_source_loop(const Band& band, int64_t element_size) {
  for (size_t i = band.loops.size(); i-- > 0;) {
    const std::optional<int64_t> stride = band.common_src(band.loops[i]);
    if (stride && std::abs(*stride) == element_size * std::ssize(band.rows)) return i;
  }
  return std::nullopt;
}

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
  for (int64_t steps = target / length / 2; unit * length > target && steps * length <= limit; ++steps)
    consider(steps);
  return best;
}

// Four lines for small elements. Both sides then fit in L1, and the hardware prefetches along each.
int64_t side_target(int64_t element_size) {
  return std::clamp<int64_t>(4 * kLine / element_size, 16, kMaxTileSide / 2);
}

// Grows the shorter side by one loop at a time, so that each side may be a group of small axes.
void grow_sides(Band& band, int64_t element_size, int64_t length_target, std::vector<Band>& leftovers) {
  const int64_t rows_target = std::min<int64_t>(side_target(element_size), 64);
  for (;;) {
    const int64_t length = band.row_bytes / element_size;
    const int64_t rows = std::ssize(band.rows);
    const auto steps_of = [&](size_t loop, int64_t side, int64_t target, int64_t other_side) -> int64_t {
      if (3 * side > 2 * target) return 1;
      const int64_t limit =
          std::min({int64_t{kMaxTileSide}, 5 * target / 2, kScratchBytes / element_size / other_side});
      return steps_for_side(side, target, limit, band.loops[loop].extent, element_size);
    };
    const std::optional<size_t> source_loop = next_source_loop(band, element_size);
    const int64_t more_rows = source_loop ? steps_of(*source_loop, rows, rows_target, length) : 1;
    const int64_t longer =
        band.rows_continue() ? steps_of(band.loops.size() - 1, length, length_target, rows) : 1;
    if (more_rows > 1 && (longer == 1 || rows < length)) {
      if (band.common_src(band.loops[*source_loop]) < 0) band.reverse_loop(*source_loop);
      band.multiply_rows(*source_loop, more_rows, leftovers);
    } else if (longer > 1) {
      band.lengthen_rows(longer, leftovers);
    } else {
      return;
    }
  }
}

// Register tiles overlap where a side is no multiple of theirs.
double cost_of_tile(const Band& band, int64_t element_size, const TileKernel& tile, const Kernels& kernels) {
  const int64_t rows = std::ssize(band.rows);
  const int64_t count =
      ceil_div(rows, tile.in_elements) * ceil_div(band.row_bytes / element_size, tile.out_elements);
  const int64_t narrower = std::min(tile.in_elements, tile.out_elements) * element_size;
  const double moves = static_cast<double>(tile.in_elements * tile.out_elements * element_size) /
                       static_cast<double>(narrower);
  const double cycles =
      tile.in_elements == 2 && tile.out_elements == 2 && element_size != 8 && element_size != kLane
          ? 4 * (0.9 + static_cast<double>(element_size) / kernels.vector_width)
          : moves * (narrower <= kLane ? 1.2 : 2.5);
  return cycles * static_cast<double>(count) / static_cast<double>(rows * band.row_bytes);
}

Choice tile_with(const Band& band, int64_t element_size, int64_t length_target, bool may_stream,
                 const Kernels& kernels) {
  Choice choice{band, {Family::tile, nullptr, {}}, {}};
  Band& tiled = choice.band;
  grow_sides(tiled, element_size, length_target, choice.leftovers);
  const auto choose = [&](bool stream) {
    return kernels.tile(element_size, tiled.row_bytes / element_size, std::ssize(tiled.rows), stream);
  };
  const TileKernel tile = choose(false);
  if (tile.kernel == nullptr) return choice;
  choice.recipe.kernel = tile.kernel;
  choice.cost = cost_of_tile(tiled, element_size, tile, kernels);
  if (may_stream && tiled.row_bytes % kLine == 0 && tiled.keeps_line_alignment() && choose(true).streams) {
    choice.recipe.streaming_kernel = choose(true).kernel;
  }
  return choice;
}

}  // namespace

std::optional<Choice> try_tile(const Band& band, const Setting& setting) {
  int64_t element_size = 0;
  for (const Segment& segment : band.segments) element_size = std::gcd(element_size, segment.length);
  if (element_size >= kLine || band.row_bytes > kMaxTileSide * element_size ||
      !next_source_loop(band, element_size))
    return std::nullopt;

  // Streamed lines may go anywhere, so such a tile reads as few rows as the prefetchers can follow.
  const bool may_stream = setting.overflows_cache && band.casts.empty();
  const int64_t few_rows = std::max(kLine / element_size, std::min<int64_t>(32, side_target(element_size)));
  Choice choice = tile_with(band, element_size, may_stream ? few_rows : side_target(element_size), may_stream,
                            setting.kernels);
  if (may_stream && choice.recipe.streaming_kernel == nullptr) {
    choice = tile_with(band, element_size, side_target(element_size), false, setting.kernels);
  } else if (!may_stream && choice.band.rows_collide()) {
    // These go through scratch, whose longer rows make up for the extra copy.
    choice = tile_with(band, element_size, std::min<int64_t>(2 * side_target(element_size), kMaxTileSide / 2),
                       false, setting.kernels);
  }
  if (choice.recipe.kernel == nullptr) return std::nullopt;

  const Band& tiled = choice.band;
  choice.recipe.tables.prefetches = setting.overflows_cache;
  Tables& tables = choice.recipe.tables;
  tables.segments.reserve(tiled.row_bytes / element_size);
  for (const Segment& segment : tiled.segments) {
    const int64_t step = tiled.streams[segment.stream].is_constant() ? 0 : 1;
    for (int64_t at = 0; at < segment.length; at += element_size) {
      tables.segments.push_back({segment.offset + at * step, element_size, segment.stream});
    }
  }
  tables.offsets.reserve(tables.segments.size());
  for (const Segment& element : tables.segments) tables.offsets.push_back(element.offset);
  tables.row_count = std::ssize(tiled.rows);
  return choice;
}

}  // namespace restride::cpu
