#include "cpu/recipes.h"

#include <ranges>

namespace restride::cpu {
namespace {

// Longer runs become a loop, which threads can share.
constexpr int64_t kRunBytes = 16 << 10;
// Below this many segments in all, no table can repay its making.
constexpr int64_t kLeastSegmentsForTable = 12;
// Cycles for each byte that a much narrower permute is too unlikely to beat to be worth its tables.
constexpr double kGoodCost = 0.15;

// What reading each line once is worth, which the costs leave out.
constexpr double kSharedReadsGain = 1.5;

void grow_single_run(Band& band, std::vector<Band>& leftovers) {
  if (!band.is_single_run() || !band.rows_continue()) return;
  const bool is_constant = band.streams[0].is_constant();
  const int64_t factor = (is_constant ? kPatternBytes / 2 : kRunBytes) / band.row_bytes;
  if (factor > 1 && (is_constant || band.loops.back().src[0] == band.row_bytes))
    band.lengthen_rows(factor, leftovers);
}

// Nothing if that is runs, for which `cost` is the estimate.
std::optional<Choice> best_table(const Band& band, const Setting& setting, double cost) {
  const Kernels& kernels = setting.kernels;
  const int64_t segments = std::ssize(band.segments);
  if (band.steps() * segments < kLeastSegmentsForTable) return std::nullopt;
  std::optional<Choice> best;
  const auto consider = [&](std::optional<Choice> choice) {
    if (!choice || choice->recipe.cost >= cost) return;
    cost = choice->recipe.cost;
    best = std::move(choice);
  };
  consider(try_tile(band, setting));
  if (band.row_bytes >= (segments == 1 ? kLine : 2 * kLine * segments)) return best;

  // The costs assume data in cache. From memory, a tile wins over a shuffle that comes back for the rest of
  // its lines.
  const bool must_use_up_lines = best && setting.residence != Residence::cache;
  for (const Permuter& permuter : kernels.permuters) {
    if (best && cost < kGoodCost && 4 * permuter.width <= kernels.vector_width) break;
    std::optional<Choice> shuffle = try_shuffle(band, permuter, setting.program, cost);
    if (shuffle && !(must_use_up_lines && leaps(shuffle->band, 2))) consider(std::move(shuffle));
  }
  return best;
}

// Siblings stay together unless each does much better alone, which runs can only do.
Choice choose_for_siblings(const Band& band, const Setting& setting) {
  std::optional<Choice> together =
      best_table(band, setting, kSharedReadsGain * cost_of_runs(band, setting.kernels));
  if (together && together->recipe.cost < kGoodCost) return std::move(*together);
  Choice alone = choose_recipe(band.only_row(band.rows[0]), setting);
  if (together && together->recipe.cost < kSharedReadsGain * alone.recipe.cost) return std::move(*together);
  for (const Row& row : std::span(band.rows).subspan(1)) alone.leftovers.push_back(band.only_row(row));
  return alone;
}

}  // namespace

Choice choose_recipe(Band band, const Setting& setting) {
  const Kernels& kernels = setting.kernels;
  std::vector<Band> leftovers;
  band.simplify_loops();
  if (band.rows.size() > 1) return choose_for_siblings(band, setting);
  grow_single_run(band, leftovers);

  const double cost = cost_of_runs(band, kernels);
  std::optional<Choice> best = best_table(band, setting, cost);
  if (best) {
    best->leftovers.append_range(leftovers | std::views::as_rvalue);
    return std::move(*best);
  }
  Recipe recipe = make_runs(band, kernels, cost);
  return {std::move(band), std::move(recipe), std::move(leftovers)};
}

}  // namespace restride::cpu
