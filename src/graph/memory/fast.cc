#include "graph/memory/fast.h"

#include <queue>

#include "graph/packing/attempt.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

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
  all.append_range(producers);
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
