#include "graph/moves/region.h"

namespace restride::graph {
namespace {

// Then it is read from another tensor of that value, or built like any operand.
bool is_whole_operand(const Dag& dag, const Region& region) {
  return !region.box && (!region.path.empty() || dag.ops[region.op].is_source());
}

}  // namespace

Span<int> operands_of(const Dag& dag, const Region& region) {
  const Op& op = dag.ops[region.op];
  if (is_whole_operand(dag, region)) return {&region.op, 1};
  if (!region.box) return op.operands;
  if (region.is_constant) return {};
  if (op.kind != OpKind::concat) return op.operands;
  const int64_t begin = region.box->offsets[op.axis];
  const auto first = std::ranges::lower_bound(op.starts, begin);
  const auto last = std::ranges::lower_bound(op.starts, begin + region.box->sizes[op.axis]);
  return Span<int>(op.operands).subspan(first - op.starts.begin(), last - first);
}

Value region_value(const Dag& dag, const Region& region, ValuesByOp& known) {
  const auto values_of = [&](Span<int> ops) {
    std::vector<Value> values;
    for (const int op : ops) values.push_back(known.at(op));
    return values;
  };
  const Op& op = dag.ops[region.op];
  const Span<int> needed = operands_of(dag, region);
  walk_down(
      dag, needed, [&](int id) { return known.contains(id); },
      [&](int id) { known.emplace(id, dag.apply(dag.ops[id], values_of(dag.ops[id].operands))); });

  std::vector<Value> operands = values_of(needed);
  if (is_whole_operand(dag, region)) return operands.front();
  if (!region.box || op.kind == OpKind::concat) return dag.apply(op, operands);
  if (op.kind == OpKind::embed) return dag.apply_embed(op, *region.box, operands);
  // A constant border does not depend on what it surrounds.
  if (region.is_constant) operands.push_back(full(op.dtype, dag.ops[op.operands[0]].shape, Scalar()));
  return slice(dag.apply(op, operands), region.box->offsets, region.box->sizes);
}

}  // namespace restride::graph
