#include <numeric>

#include "cpu/knob.h"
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

// How many steps of a loop bring a side of `length` elements near `target`, in whole lines if possible.
int64_t steps_for_side(int64_t length, int64_t target, int64_t extent, int64_t element_size) {
  const int64_t most = target / length;
  if (extent < 2 * most) return most;
  const int64_t per_line = std::max<int64_t>(kLine / element_size, 1);
  const int64_t unit = per_line / std::gcd(length, per_line);
  if (unit > most) return most;
  for (int64_t steps = most / unit * unit; 2 * steps >= most && steps > 1; steps -= unit) {
    if (extent % steps == 0) return steps;
  }
  return most / unit * unit;
}

// Grows the shorter side by one loop at a time, so that each side may be a group of small axes. A side stays
// under twice its target.
void grow_sides(Band& band, int64_t element_size, std::vector<Band>& leftovers) {
  const int64_t length_target = std::clamp<int64_t>(knob("A", 256) / element_size, 16, kMaxTileSide / 2);
  for (;;) {
    const int64_t length = band.row_bytes / element_size;
    const int64_t rows = std::ssize(band.rows);
    const int64_t rows_target =
        std::min(std::clamp<int64_t>(knob("B", 256) / element_size, 16, kMaxTileSide / 2),
                 kScratchBytes / 2 / std::max(band.row_bytes, (2 * length_target - 1) * element_size));
    const std::optional<size_t> source_loop = next_source_loop(band, element_size);
    const bool can_add_rows = source_loop && 2 * rows <= rows_target;
    const bool can_lengthen = band.rows_continue() && 2 * length <= length_target;
    if (can_add_rows && (!can_lengthen || rows < length)) {
      if (band.common_src(band.loops[*source_loop]) < 0) band.reverse_loop(*source_loop);
      band.multiply_rows(*source_loop,
                         steps_for_side(rows, rows_target, band.loops[*source_loop].extent, element_size),
                         leftovers);
    } else if (can_lengthen) {
      band.lengthen_rows(steps_for_side(length, length_target, band.loops.back().extent, element_size),
                         leftovers);
    } else {
      return;
    }
  }
}

// Register tiles overlap where a side is no multiple of theirs.
double cost_of_tile(const Band& band, int64_t element_size, const Kernels& kernels) {
  const int64_t in_bytes = element_size * std::ssize(band.rows);
  const auto width = static_cast<int64_t>(std::bit_floor<uint64_t>(
      std::clamp<int64_t>(std::min(in_bytes, band.row_bytes), kLane, kernels.vector_width)));
  const auto covered = static_cast<double>(round_up(in_bytes, width) * round_up(band.row_bytes, width));
  const double per_vector = width == kLane ? 1.2 : 2.5;
  return covered / static_cast<double>(in_bytes * band.row_bytes) * per_vector / static_cast<double>(width);
}

}  // namespace

std::optional<Choice> try_tile(const Band& band, const Kernels& kernels) {
  int64_t element_size = 0;
  for (const Segment& segment : band.segments) element_size = std::gcd(element_size, segment.length);
  if (element_size > kLane || band.row_bytes > kMaxTileSide * element_size ||
      !next_source_loop(band, element_size)) {
    return std::nullopt;
  }

  Choice choice{band, {Family::tile, nullptr, {}}, {}};
  Band& tiled = choice.band;
  grow_sides(tiled, element_size, choice.leftovers);
  choice.recipe.kernel = kernels.tile(element_size, tiled.row_bytes / element_size, std::ssize(tiled.rows));
  if (choice.recipe.kernel == nullptr) return std::nullopt;

  Tables& tables = choice.recipe.tables;
  tables.segments.reserve(tiled.row_bytes / element_size);
  for (const Segment& segment : tiled.segments) {
    const int64_t step = tiled.streams[segment.stream].is_constant() ? 0 : 1;
    for (int64_t at = 0; at < segment.length; at += element_size) {
      tables.segments.push_back({segment.offset + at * step, element_size, segment.stream});
    }
  }
  tables.rows.reserve(tiled.rows.size());
  for (int64_t row = 0; row < std::ssize(tiled.rows); ++row) tables.rows.push_back(row * Recipe::kRowTag);
  choice.cost = cost_of_tile(tiled, element_size, kernels);
  return choice;
}

}  // namespace restride::cpu
