#include "restride/cached_plan.h"

#include "runtime/plan_cache.h"
#include "runtime/plan_impl.h"
#include "tensor/fail.h"

namespace restride {

std::optional<CachedPlan> CachedPlan::find(Span<Value> inputs, Span<Value> values, Span<View> outs) {
  const Chain chain(values);
  const std::shared_ptr<const Plan::Impl> plan = peek_at_cache(chain, values, outs);
  if (!plan || plan->device.is_cuda()) return std::nullopt;

  std::vector<size_t> place_of_node(chain.nodes().size(), inputs.size());
  for (size_t place = 0; place < inputs.size(); ++place) {
    if (const int at = chain.position(inputs[place].node().get()); at >= 0) place_of_node[at] = place;
  }
  CachedPlan found;
  found.plan_ = plan;
  bool is_in_order = true;
  for (const Node* node : chain.inputs()) {
    const size_t place = place_of_node[chain.position(node)];
    if (place == inputs.size()) return std::nullopt;
    is_in_order = is_in_order && place == found.places_.size();
    found.places_.push_back(place);
  }
  if (is_in_order) found.places_ = {};
  return found;
}

bool CachedPlan::run(const void* const* inputs, void* const* outputs) const {
  const std::shared_ptr<const Plan::Impl> plan = plan_.lock();
  if (!plan) return false;
  note_run_by_handle(*plan);
  SmallVector<const void*, 16> ordered;
  for (const size_t place : places_) ordered.push_back(inputs[place]);
  plan->run(places_.empty() ? inputs : ordered.data(), outputs, {});
  return true;
}

void rebind(const Value& input, const void* data) {
  const Node& node = *input.node();
  if (node.kind != NodeKind::input || !as_input(node).is_bound)
    fail("rebind", "the value is not an input that was made from a view");
  as_input(node).data = data;
}

}  // namespace restride
