#include "cpu/recipes.h"

namespace restride::cpu {
namespace {

// Longer runs become a loop, which threads can share.
constexpr int64_t kRunBytes = 16 << 10;
// Below this many segments in all, no table can repay its making.
constexpr int64_t kFewSegments = 12;
// Cycles for each byte that a narrower permute is too unlikely to beat to be worth its tables.
constexpr double kGoodCost = 0.15;

void grow_single_run(Band& band, std::vector<Band>& leftovers) {
  if (!band.is_single_run() || !band.rows_continue()) return;
  const bool is_constant = band.streams[0].is_constant();
  const int64_t factor = (is_constant ? kPatternBytes / 2 : kRunBytes) / band.row_bytes;
  if (factor > 1 && (is_constant || band.loops.back().src[0] == band.row_bytes))
    band.lengthen_rows(factor, leftovers);
}

// The constants here and in the other families' costs are empirical.
double cost_of_runs(const Band& band, const Kernels& kernels) {
  const auto bytes = static_cast<double>(band.row_bytes);
  const double per_segment =
      band.segments.size() > 1 || (leaps(band) && band.row_bytes < kLine / 2) ? 3.0 : 1.0;
  const double per_stretch = band.loops.empty() ? 0 : 6.0 / static_cast<double>(band.loops.back().extent);
  return (per_segment * static_cast<double>(band.segments.size()) + per_stretch) / bytes +
         1.0 / kernels.vector_width;
}

}  // namespace

Choice choose_recipe(Band band, const Setting& setting) {
  const Kernels& kernels = setting.kernels;
  std::vector<Band> leftovers;
  band.simplify_loops();
  grow_single_run(band, leftovers);

  const int64_t segments = std::ssize(band.segments);
  double cost = cost_of_runs(band, kernels);
  std::optional<Choice> best;
  const auto consider = [&](std::optional<Choice> choice) {
    if (!choice || choice->recipe.cost >= cost) return;
    cost = choice->recipe.cost;
    best = std::move(choice);
  };
  const bool is_worth_a_table = band.steps() * segments >= kFewSegments;
  if (is_worth_a_table) consider(try_tile(band, setting));
  if (is_worth_a_table && band.row_bytes < (segments == 1 ? kLine : 2 * kLine * segments)) {
    for (const Permuter& permuter : kernels.permuters) {
      consider(try_shuffle(band, permuter, setting.program, cost));
      if (best && cost < kGoodCost) break;
    }
  }
  if (best) {
    std::ranges::move(leftovers, std::back_inserter(best->leftovers));
    return std::move(*best);
  }
  Recipe recipe{Family::runs, segments == 1 ? kernels.run(band.row_bytes) : kernels.run_list, {}};
  recipe.tables.segments = band.segments;
  recipe.cost = cost;
  return {std::move(band), std::move(recipe), std::move(leftovers)};
}

}  // namespace restride::cpu
