#include "graph/emit/compile.h"

#include "runtime/plan_key.h"

namespace restride::graph {
namespace {

std::string key_of(Span<Value> inputs, Span<Value> results, Span<Placement> targets) {
  // With the inputs among the results, the key also has their order, and those that go unread.
  std::vector<Value> values(inputs.begin(), inputs.end());
  values.append_range(results);
  std::vector<View> outs;
  outs.reserve(targets.size());
  for (const Placement& target : targets) outs.emplace_back(static_cast<void*>(nullptr), target.desc);
  // A plan also reports the layouts of its tensors, of which the key has only the strides.
  std::string key;
  for (const Value& input : inputs) key.append(input.layout().name()).push_back('<');
  for (const Placement& target : targets) key.append(target.desc.layout().name()).push_back('>');
  key.push_back(':');
  return key.append(PlanKey(Chain(values), values, outs, {}).bytes());
}

}  // namespace

Move MoveCompiler::compile(Span<int> fills) {
  draft_.poll();
  const Dag& dag = *draft_.dag;
  std::vector<Value> inputs;
  for (const int id : draft_.fills[fills.front()].reads) {
    const Tensor& tensor = draft_.forest[id];
    inputs.push_back(values_.try_emplace(tensor.op, tensor.placement.desc).first->second);
  }
  std::vector<Value> results;
  std::vector<Placement> targets;
  for (const int fill : fills) {
    for (const Region& region : draft_.fills[fill].regions) {
      Derived target = part_along(dag, region.path, draft_.forest[draft_.fills[fill].tensor].placement);
      if (region.box)
        target = window_of(target.placement.value(), {*region.box, Dims(region.box->sizes.size(), 1)});
      results.push_back(region_value(dag, region, values_));
      targets.push_back(target.placement.value());
    }
  }
  return {plan_for(inputs, results, targets), std::move(targets)};
}

const Plan& MoveCompiler::plan_for(Span<Value> inputs, Span<Value> results, Span<Placement> targets) {
  std::string key = key_of(inputs, results, targets);
  if (const auto found = plans_.find(key); found != plans_.end()) return found->second;
  std::vector<TensorDesc> descs;
  descs.reserve(targets.size());
  for (const Placement& target : targets) descs.push_back(target.desc);
  return plans_.try_emplace(std::move(key), inputs, results, descs).first->second;
}

}  // namespace restride::graph
