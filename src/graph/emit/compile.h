// From regions to plans.
#pragma once

#include "graph/moves/region.h"

namespace restride::graph {

/// A plan, and where its outputs go.
struct Move {
  Plan plan;
  std::vector<Placement> targets;
};

/// Equal moves get one plan. A network's blocks repeat, and their tables then stay in the cache.
class MoveCompiler {
 public:
  explicit MoveCompiler(const Draft& draft) : draft_(draft) {}

  /// The fills must read the same tensors.
  Move compile(Span<int> fills);

 private:
  const Plan& plan_for(Span<Value> inputs, Span<Value> results, Span<Placement> targets);

  const Draft& draft_;
  ValuesByOp values_;  // shared, since plans keep their chains alive
  std::unordered_map<std::string, Plan> plans_;
};

}  // namespace restride::graph
