#include "graph/memory/pins.h"

#include "graph/memory/tenants.h"

namespace restride::graph {
namespace {

std::vector<int> peak_steps(const Draft& draft, Span<PackBuffer> buffers) {
  std::vector<int64_t> live(draft.steps.size() + 2);
  for (const PackBuffer& buffer : buffers) {
    live[buffer.lower] += buffer.size;
    live[buffer.upper] -= buffer.size;
  }
  for (size_t step = 1; step < live.size(); ++step) live[step] += live[step - 1];
  const int64_t peak = *std::ranges::max_element(live);
  std::vector<int> steps;
  for (int step = 0; step < std::ssize(live); ++step) {
    if (live[step] == peak) steps.push_back(step);
  }
  return steps;
}

// If the members that `is_needed` picks are small even together, copying them frees the tree.
template <class IsNeeded>
void ban_if_small(const Draft& draft, int root, IsNeeded is_needed, Bans& bans) {
  const Forest& forest = draft.forest;
  const double limit = static_cast<double>(forest[root].span()) / draft.options->pin_ratio;
  std::vector<int> pins;
  double pinned = 0;
  for (std::vector<int> pending{root}; !pending.empty();) {
    const int id = pending.back();
    pending.pop_back();
    if (!is_needed(draft.lifetimes[id])) continue;
    const auto bytes = static_cast<double>(forest[id].bytes());
    if (id != root && id < draft.port_tensors && bytes < limit) {
      pins.push_back(id);
      pinned += bytes;
    } else if (is_needed(draft.uses[id]) && !draft.uses[id].empty()) {
      return;
    } else {
      pending.insert(pending.end(), forest[id].children.begin(), forest[id].children.end());
    }
  }
  if (pinned >= limit) return;
  for (const int id : pins) bans.emplace(id, CopyReason::pins_memory);
}

}  // namespace

Bans find_pins(const Draft& draft) {
  const Tenants tenants = tenants_of(draft);
  const std::vector<int> peaks = peak_steps(draft, tenants.buffers);
  Bans bans;
  for (const int root : tenants.roots) {
    if (draft.forest[root].children.empty()) continue;
    const auto first = std::ranges::lower_bound(peaks, draft.lifetimes[root].first);
    const auto end = std::ranges::upper_bound(peaks, draft.lifetimes[root].last);
    if (first == end) continue;
    ban_if_small(draft, root, [&](Interval life) { return life.first <= *first; }, bans);
    ban_if_small(draft, root, [&](Interval life) { return life.last >= end[-1]; }, bans);
  }
  return bans;
}

}  // namespace restride::graph
