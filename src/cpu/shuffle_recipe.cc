// Shapes a band into the period of a shuffle: rows that whole vectors cover.
#include <numeric>

#include "cpu/recipes.h"
#include "cpu/shuffle_tables.h"
#include "tensor/shape.h"

namespace restride::cpu {
namespace {

bool has_room_for(int64_t rows, const Band& band, int64_t width) {
  return rows <= 16 && rows * band.row_bytes <= 64 * width;
}

// Lengthens the rows until whole vectors cover them with little overlap.
void fill_vectors(Band& band, int64_t width, std::vector<Band>& leftovers) {
  const int64_t longest = std::max<int64_t>(8 * width, 256);
  const auto waste = [&](int64_t bytes) {
    return static_cast<double>(round_up(bytes, width)) / static_cast<double>(bytes);
  };
  while (band.rows_continue() && 2 * band.row_bytes <= longest) {
    const int64_t extent = band.loops.back().extent;
    int64_t factor = width / std::gcd(band.row_bytes, width);
    if (factor * band.row_bytes > longest) {
      factor = 1;
      for (int64_t steps = 2; steps * band.row_bytes <= longest; ++steps) {
        if (waste(steps * band.row_bytes) < 0.9 * waste(factor * band.row_bytes)) factor = steps;
      }
    }
    // A period that reads less than a vector could not load whole ones at the end of its source.
    for (const int64_t stride : band.loops.back().src) {
      while (stride != 0 && std::abs(stride) < ceil_div(width, factor) && factor * band.row_bytes <= longest)
        factor *= 2;
    }
    if (factor == 1) return;
    // A short loop is better taken whole, so that the next one can join too. If it reads many times its
    // length, only a cast repays the long table.
    const bool reads_little = extent * std::abs(band.loops.back().src[0]) <= longest;
    const bool is_short = extent * band.row_bytes <= longest && (reads_little || !band.casts.empty());
    // Tables in memory are slow unless they serve several steps at once, which the next loop may allow.
    const bool leaves_few_steps = factor * band.row_bytes > Permuter::kMaxUnrolled * width &&
                                  extent < 4 * factor && band.steps() >= 8 * extent;
    if (extent % factor != 0 && extent > factor && !is_short && !leaves_few_steps)
      return band.lengthen_rows_with_overlap(factor);
    band.lengthen_rows(extent % factor == 0 ? factor : extent, leftovers);
  }
}

// A loop that reads between the band's elements makes more rows: all of a short one, as the channels of a
// pixel are, or so much of a long one that a few rows use up each load. The nearest comes first.
void add_rows_between(Band& band, int64_t width, std::vector<Band>& leftovers) {
  const auto stride_of = [&](const BandLoop& loop) { return std::abs(band.common_src(loop).value_or(0)); };
  const auto steps_to_take = [&](const BandLoop& loop) -> int64_t {
    const int64_t stride = stride_of(loop), rows = std::ssize(band.rows);
    if (stride == 0 || stride >= width) return 1;
    if (has_room_for(rows * loop.extent, band, width)) return loop.extent;
    const int64_t part = width / stride;
    // A band with an overlap can leave nothing over.
    const bool is_possible =
        (band.overlap.empty() || loop.extent % part == 0) && has_room_for(rows * (2 * part - 1), band, width);
    return is_possible && rows * part <= Permuter::kMaxUnrolled ? part : 1;
  };
  for (;;) {
    std::optional<size_t> nearest;
    for (size_t i = 0; i + 1 < band.loops.size(); ++i) {
      if (steps_to_take(band.loops[i]) > 1 &&
          (!nearest || stride_of(band.loops[i]) < stride_of(band.loops[*nearest])))
        nearest = i;
    }
    if (!nearest) return;
    band.multiply_rows(*nearest, steps_to_take(band.loops[*nearest]), leftovers);
  }
}

}  // namespace

std::optional<Choice> try_shuffle(const Band& band, const Permuter& permuter, const fuse::Program& program,
                                  double cost_to_beat) {
  const double least_cycles = permuter.costs.shared.of(1, 1) + permuter.costs.shared_load;
  if (least_cycles / permuter.width >= cost_to_beat) return std::nullopt;

  Choice choice{band, {Family::shuffle, nullptr, {}}, {}};
  Band& period = choice.band;
  fill_vectors(period, permuter.width, choice.leftovers);
  if (period.row_bytes < permuter.width) return std::nullopt;
  if (band.rows.size() > 1 && !has_room_for(std::ssize(band.rows), period, permuter.width))
    return std::nullopt;
  add_rows_between(period, permuter.window, choice.leftovers);

  std::optional<Recipe> recipe = make_shuffle(period, permuter, program, cost_to_beat);
  if (!recipe) return std::nullopt;
  choice.recipe = std::move(*recipe);
  if (leaps(period) && choice.recipe.cost > 0.05) choice.recipe.cost *= 1.5;
  return choice;
}

}  // namespace restride::cpu
