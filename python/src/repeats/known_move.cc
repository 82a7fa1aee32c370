#include "repeats/known_move.h"

namespace restride::python {

std::shared_ptr<const KnownMove> KnownMove::find(Span<Value> inputs, std::span<const Operand> results,
                                                 nb::handle out) {
  std::vector<Value> values;
  std::vector<View> views;
  for (const Operand& result : results) {
    if (result.sources || result.device.is_cuda()) return nullptr;
    values.push_back(result.value);
    views.emplace_back(
        nullptr, out ? import_memory(out, Access::read, "copy", "out").view.desc : result.result_desc());
  }
  std::optional<CachedPlan> plan = CachedPlan::find(inputs, values, views);
  if (!plan) return nullptr;
  auto move = std::make_shared<KnownMove>(*std::move(plan));
  for (size_t i = 0; i < results.size(); ++i) move->results_.add(results[i], views[i].desc);
  return move;
}

nb::object KnownMove::run(const void* const* inputs, nb::handle skeleton, const CallKey& key) const {
  if (!key.out())
    return results_.make(skeleton, [&](Span<void*> outputs) { return plan_.run(inputs, outputs.data()); });
  void* const output = key.open_out();
  const bool has_run = [&] {
    const GilRelease release(results_.weight());
    return plan_.run(inputs, &output);
  }();
  return has_run ? nb::borrow(key.out()) : nb::object();
}

}  // namespace restride::python
