#include "graph/memory.h"

#include <queue>

#include "graph/packing/attempt.h"
#include "tensor/shape.h"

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

struct Applicant {
  int tensor;
  PackBuffer buffer;
  bool is_whole_tree;
};

// A producer applies by itself too, in case its tree is turned away.
std::vector<Applicant> applicants_for_fast(const Draft& draft, bool may_split) {
  const Forest& forest = draft.forest;
  std::vector<Applicant> producers;
  std::vector<bool> applies(forest.size());
  for (int id = 0; id < forest.size(); ++id) {
    if (!forest[id].prefers_fast || forest[id].bytes() == 0) continue;
    applies[forest[id].root] = true;
    if (!may_split || forest[id].parent < 0) continue;
    const TensorDesc& desc = forest[id].placement.desc;
    const int64_t size = tightest(*forest[id].port, desc.dtype(), desc.shape())->byte_range().size();
    const Interval life = draft.lifetimes[id];
    const int64_t alignment = std::max(draft.options->alignment, forest[id].port->alignment);
    producers.push_back({id, {draft.uses[id].first, life.last + 1, size, alignment}, false});
  }
  std::vector<Applicant> all;
  const Tenants trees = tenants_of(draft);
  for (size_t i = 0; i < trees.roots.size(); ++i) {
    if (applies[trees.roots[i]]) all.push_back({trees.roots[i], trees.buffers[i], true});
  }
  all.insert(all.end(), producers.begin(), producers.end());
  std::ranges::stable_sort(all, {}, [](const Applicant& applicant) { return applicant.buffer.lower; });
  return all;
}

FastChoice admit(const Draft& draft, Span<Applicant> applicants, int64_t budget) {
  using Departure = std::pair<int64_t, int64_t>;  // when, and how many bytes
  std::priority_queue<Departure, std::vector<Departure>, std::greater<>> present;
  std::vector<bool> is_admitted(draft.forest.size());
  FastChoice choice;
  for (const auto& [tensor, buffer, is_whole_tree] : applicants) {
    for (; !present.empty() && present.top().first <= buffer.lower; present.pop())
      budget += present.top().second;
    if (buffer.size > budget || is_admitted[draft.forest[tensor].root]) continue;
    const int64_t taken = round_up(buffer.size, buffer.alignment);
    budget -= taken;
    present.emplace(buffer.upper, taken);
    if (is_whole_tree) {
      is_admitted[tensor] = true;
      choice.admitted.add(tensor, buffer);
    } else {
      choice.split_off.emplace(tensor, CopyReason::fast_memory);
    }
  }
  return choice;
}

}  // namespace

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

Bans find_pins(const Draft& draft) {
  const Tenants tenants = tenants_of(draft);
  const std::vector<int> peaks = peak_steps(draft, tenants.buffers);
  Bans bans;
  for (const int root : tenants.roots) {
    if (draft.forest[root].children.empty()) continue;
    const auto first = std::ranges::lower_bound(peaks, draft.lifetimes[root].first);
    const auto end = std::ranges::upper_bound(peaks, draft.lifetimes[root].last);
    if (first == end) continue;
    ban_if_small(
        draft, root, [&](Interval life) { return life.first <= *first; }, bans);
    ban_if_small(
        draft, root, [&](Interval life) { return life.last >= end[-1]; }, bans);
  }
  return bans;
}

FastChoice choose_fast(const Draft& draft, bool may_split) {
  const int64_t capacity = draft.options->fast_capacity;
  if (capacity == 0) return {};
  const std::vector<Applicant> applicants = applicants_for_fast(draft, may_split);
  // What fits at every step may still have no packing. Then fewer are admitted, down to none.
  constexpr int kAttempts = 8;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    FastChoice choice = admit(draft, applicants, capacity - capacity / kAttempts * attempt);
    auto [outcome, offsets] = packing::try_to_pack(
        choice.admitted.buffers, {capacity, draft.options->time_limit / kAttempts, draft.options->poll});
    if (outcome != packing::Outcome::found) continue;
    choice.admitted.offsets = std::move(offsets);
    return choice;
  }
  return {};
}

}  // namespace restride::graph
