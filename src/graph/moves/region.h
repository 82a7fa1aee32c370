// What a region is made from.
#pragma once

#include "graph/draft.h"

namespace restride::graph {

/// Of a concat these are a run of its operands, and of a constant border none.
Span<int> operands_of(const Dag& dag, const Region& region);

using ValuesByOp = std::unordered_map<int, Value>;
/// The value of a region, given those of the tensors that its fill reads.
Value region_value(const Dag& dag, const Region& region, ValuesByOp& known);

/// Calls `visit` for the operations from `tops` down, operands first, as far as `is_known` lets it.
template <class IsKnown, class Visit>
void walk_down(const Dag& dag, Span<int> tops, IsKnown is_known, Visit visit) {
  std::vector<std::pair<int, bool>> pending;
  for (const int top : tops) pending.emplace_back(top, false);
  while (!pending.empty()) {
    const auto [id, is_expanded] = pending.back();
    pending.pop_back();
    if (is_expanded) {
      visit(id);
    } else if (!is_known(id)) {
      pending.emplace_back(id, true);
      for (const int operand : dag.ops[id].operands) pending.emplace_back(operand, false);
    }
  }
}

}  // namespace restride::graph
