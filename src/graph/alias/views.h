// Strides through operations, in both directions.
#pragma once

#include "graph/dag/dag.h"
#include "graph/ports.h"

namespace restride::graph {

/// A placement, or why there is none.
struct Derived {
  Derived(Placement found) : placement(std::move(found)) {}
  Derived(CopyReason why) : reason(why) {}

  std::optional<Placement> placement;
  CopyReason reason = CopyReason::not_a_view;
};

/// A step from an operation down to one of its operands.
struct Hop {
  int op;
  int operand;

  friend auto operator<=>(const Hop&, const Hop&) = default;
};

/// Blocked axes can be cut only between blocks, or at their end.
Derived window_of(const Placement& whole, const Window& window);

/// Where the value `id` lies if `ancestor`, which it is rearranged from, lies at `placement`.
Derived view_of(const Dag& dag, int id, int ancestor, const Placement& placement);

/// Where an operand has to be written so that the result of `op` appears at `placement`.
Derived part_of(const Dag& dag, const Op& op, int operand, const Placement& placement);
/// The same through several operations.
Derived part_along(const Dag& dag, Span<Hop> path, const Placement& placement);

}  // namespace restride::graph
