// From regions to plans.
#include "graph/emit.h"

namespace restride::graph {

Move compile(const Draft& draft, Span<int> fills, ValuesByOp& known) {
  const Dag& dag = *draft.dag;
  std::vector<Value> inputs;
  for (const int id : draft.fills[fills.front()].reads) {
    const Tensor& tensor = draft.forest[id];
    inputs.push_back(known.try_emplace(tensor.op, tensor.placement.desc).first->second);
  }
  std::vector<Value> results;
  std::vector<Placement> targets;
  std::vector<TensorDesc> descs;
  for (const int fill : fills) {
    for (const Region& region : draft.fills[fill].regions) {
      Derived target = part_along(dag, region.path, draft.forest[draft.fills[fill].tensor].placement);
      if (region.box)
        target = window_of(target.placement.value(), {*region.box, Dims(region.box->sizes.size(), 1)});
      results.push_back(region_value(dag, region, known));
      descs.push_back(targets.emplace_back(target.placement.value()).desc);
    }
  }
  return {Plan(inputs, results, descs), std::move(targets)};
}

}  // namespace restride::graph
