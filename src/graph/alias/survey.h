// What could be written straight into an assembled tensor. Nothing is changed here.
#pragma once

#include <functional>

#include "graph/draft.h"

namespace restride::graph {

struct Adoption {
  Relocation relocation;
  std::vector<Hop> path;
};

/// A value on the way down that others would read in place, if it had a tensor.
struct Stopover {
  int op;
  Placement placement;
  std::vector<Hop> path;
};

struct Survey {
  std::vector<Adoption> adoptions;
  std::vector<Stopover> stopovers;
  /// All bytes of the tensor that are in neither list.
  std::vector<Shortfall> shortfalls;
  /// Bytes that need no move, less those of the views that are evicted for them.
  int64_t saved = 0;
};

using WantsStopover = std::function<bool(int op, const Placement& placement)>;

/// Walks down from `host`, as if it lay at `placement`, through every operation that keeps an operand whole.
Survey survey(const Draft& draft, int host, const Placement& placement,
              const WantsStopover& wants_stopover = {});

}  // namespace restride::graph
