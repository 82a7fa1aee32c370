// Memory for each alias tree: a place in an arena, a buffer of the caller's, or a constant.
#pragma once

#include "graph/draft.h"

namespace restride::graph {

struct Homes {
  /// By root: its place in `Schedule::allocations`, or -1 if nothing uses it.
  std::vector<int> allocation;
  /// By root: whether its constant parts last from run to run.
  std::vector<bool> keeps_constants;
  /// The allocations that `PlanOptions::keep_constant_parts` keeps live throughout, sorted.
  std::vector<int> kept;
};

/// Fills in the schedule's allocations, its constants and the sizes of its arenas. The constants that are
/// computed while planning have memory, but no contents yet.
Homes allocate(const Draft& draft, Schedule& schedule);

/// The root that a step writes only constants to, or -1.
int constant_target(const Draft& draft, const Step& step);

}  // namespace restride::graph
