// The lifetimes that a schedule reports, and the bound that follows from them.
#include "graph/emit/emit.h"
#include "restride/pack.h"

namespace restride::graph {

void measure_lifetimes(Schedule& schedule, Span<int> kept) {
  const int last_step = std::max(static_cast<int>(schedule.steps.size()) - 1, 0);
  std::vector<Interval> lives(schedule.tensors.size());
  for (int number = 0; number < std::ssize(schedule.steps); ++number) {
    const Schedule::Step& step = schedule.steps[number];
    const auto use = [&](int tensor) { lives[tensor].include({number, number}); };
    std::ranges::for_each(step.inputs, use);
    std::ranges::for_each(step.outputs, use);
    if (step.scratch >= 0) use(step.scratch);
  }
  for (const int id : schedule.inputs) lives[id].include({0, 0});
  for (const int id : schedule.outputs) lives[id].include({last_step, last_step});
  for (size_t id = lives.size(); id-- > 0;) {
    if (const int parent = schedule.tensors[id].parent; parent >= 0) lives[parent].include(lives[id]);
  }

  for (size_t id = 0; id < lives.size(); ++id) {
    Schedule::Tensor& tensor = schedule.tensors[id];
    if (lives[id].empty()) lives[id] = tensor.parent >= 0 ? lives[tensor.parent] : Interval{0, last_step};
    tensor.first_step = lives[id].first;
    tensor.last_step = lives[id].last;
    if (tensor.parent >= 0) continue;
    const bool is_kept = std::ranges::binary_search(kept, tensor.allocation);
    schedule.allocations[tensor.allocation].first_step = is_kept ? 0 : tensor.first_step;
    schedule.allocations[tensor.allocation].last_step = is_kept ? last_step : tensor.last_step;
  }

  std::vector<PackBuffer> buffers;
  for (const Schedule::Allocation& each : schedule.allocations) {
    if (each.memory == Memory::arena) buffers.push_back({each.first_step, each.last_step + 1, each.size});
  }
  schedule.peak_live_bytes = peak_live_bytes(buffers);
}

}  // namespace restride::graph
