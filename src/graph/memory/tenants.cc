#include "graph/memory/tenants.h"

#include "tensor/shape.h"

namespace restride::graph {

Tenants tenants_of(const Draft& draft) {
  const Forest& forest = draft.forest;
  std::vector<int64_t> alignments(forest.size(), draft.options->alignment);
  for (int id = 0; id < forest.size(); ++id)
    alignments[forest[id].root] = std::max(alignments[forest[id].root], forest[id].port->alignment);
  Tenants tenants;
  int64_t total = 0;
  for (int id = 0; id < forest.size(); ++id) {
    const Interval life = draft.lifetimes[id];
    if (forest[id].parent >= 0 || !forest[id].is_in_arena() || life.empty()) continue;
    total = checked_add("graph", total, forest[id].span());
    tenants.add(id, {life.first, life.last + 1, forest[id].span(), alignments[id]});
  }
  return tenants;
}

}  // namespace restride::graph
