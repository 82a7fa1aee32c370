#include "serialize/check_runs.h"

#include <map>

#include "tensor/shape.h"

namespace restride::format {
namespace {

// What a run writes: `teeth` stretches of `width` indices, `period` apart.
struct Comb {
  int64_t start;
  int64_t width;
  int64_t teeth = 1;
  int64_t period = 0;
};

// Whether first + i * step lies in [0, extent) for each i < count.
bool stays_inside(int64_t first, int64_t step, int64_t count, int64_t extent) {
  if (first < 0 || first >= extent || step == 0 || step < -extent || step > extent) return false;
  return count - 1 <= (step > 0 ? extent - 1 - first : first) / std::abs(step);
}

Comb comb_of(const AxisRun& run, int64_t extent) {
  if (run.count < 1 || run.copies < 1 || run.to_step < 1 || run.copy_step < 1 ||
      !stays_inside(run.to, run.to_step, run.count, extent) ||
      !stays_inside(run.to + (run.count - 1) * run.to_step, run.copy_step, run.copies, extent)) {
    fail("remap", "the run at ", run.to, " writes outside an axis of ", extent);
  }
  Comb comb{run.to, 0};
  if (run.to_step == 1 && (run.copies == 1 || run.copy_step >= run.count)) {
    comb = {run.to, run.count, run.copies, run.copy_step};
  } else if (run.copy_step == 1 && run.to_step >= run.copies) {
    comb = {run.to, run.copies, run.count, run.to_step};
  } else {
    fail("remap", "the loops of the run at ", run.to, " do not nest");
  }
  const bool is_solid = comb.teeth == 1 || comb.period == comb.width;
  return is_solid ? Comb{comb.start, comb.width * comb.teeth} : comb;
}

// Write a set of indices as the sum of x^index. Times (1 - x)(1 - x^period), each comb has only four terms,
// and the combs tile the axis if and only if their terms cancel those of the whole.
bool tile_exactly(const std::vector<Comb>& combs, int64_t period, int64_t extent) {
  std::map<int64_t, int64_t> coefficients;
  const auto add = [&](const Comb& comb, int sign) {
    const int64_t reach = comb.teeth * period;
    coefficients[comb.start] += sign;
    coefficients[comb.start + comb.width] -= sign;
    coefficients[comb.start + reach] -= sign;
    coefficients[comb.start + reach + comb.width] += sign;
  };
  for (const Comb& comb : combs) add(comb, 1);
  add({0, extent}, -1);
  return std::ranges::all_of(coefficients, [](const auto& term) { return term.second == 0; });
}

}  // namespace

void check_runs(Span<AxisRun> runs, int64_t from_extent, int64_t to_extent) {
  std::vector<Comb> combs;
  int64_t period = 0;
  for (const AxisRun& run : runs) {
    const Comb& comb = combs.emplace_back(comb_of(run, to_extent));
    if (run.from >= 0 && !stays_inside(run.from, run.step, run.count, from_extent))
      fail("remap", "the run at ", run.to, " reads outside an axis of ", from_extent);
    if (comb.teeth == 1) continue;
    if (period != 0 && comb.period != period)
      fail("remap", "the runs of one axis have periods of ", period, " and ", comb.period);
    period = comb.period;
  }
  if (!tile_exactly(combs, std::max<int64_t>(period, 1), to_extent))
    fail("remap", "the runs do not write each index of an axis of ", to_extent, " exactly once");
}

}  // namespace restride::format
