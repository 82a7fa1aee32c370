// `Graph::plan`: drafts with all the aliases that are possible, then takes back those that cost too much
// memory.
#include "graph/emit/emit.h"
#include "graph/memory/fast.h"
#include "graph/memory/pins.h"
#include "graph/validate/structure.h"
#include "tensor/fail.h"

namespace restride {
namespace {

using graph::Bans;
using graph::Draft;

void check_options(const PlanOptions& options) {
  graph::check_alignment("plan", options.alignment);
  if (options.fast_capacity < 0) fail("plan", "fast_capacity is negative: ", options.fast_capacity);
  if (!(options.pin_ratio >= 1)) fail("plan", "pin_ratio must be at least 1, not ", options.pin_ratio);
  if (!(options.time_limit >= 0)) fail("plan", "time_limit must be at least 0, not ", options.time_limit);
}

Draft drafted(Draft draft) {
  draft.poll();
  add_tensors(draft);
  link_parts(draft, link_views(draft));
  find_fills(draft);
  order_steps(draft);
  overlay_in_place(draft);
  find_lifetimes(draft);
  return draft;
}

Draft redrafted(const Draft& draft, Bans bans) {
  return drafted({*draft.graph, *draft.dag, *draft.options, std::move(bans)});
}

// In bytes of arena.
double cost_of(const Draft& draft) {
  double copied = 0;
  for (const graph::Step& step : draft.steps) {
    for (const int fill : step.fills) copied += static_cast<double>(draft.fills[fill].bytes());
  }
  return static_cast<double>(peak_live_bytes(tenants_of(draft).buffers)) + draft.options->pin_ratio * copied;
}

// Freeing one peak often uncovers another, so a round may pay off only with the next.
void release_pins(Draft& best) {
  constexpr int kRounds = 3;
  std::optional<Draft> latest;
  for (int round = 0; round < kRounds; ++round) {
    const Draft& from = latest ? *latest : best;
    Bans bans = find_pins(from);
    bans.insert_range(from.bans);
    if (bans.size() == from.bans.size()) return;
    latest = redrafted(from, std::move(bans));
    if (cost_of(*latest) >= cost_of(best)) continue;
    best = std::move(*latest);
    latest.reset();
  }
}

// A producer keeps its copy only if that really puts it in the fast memory.
void split_off_fast_producers(Draft& draft) {
  constexpr int kRounds = 4;
  Bans wanted = choose_fast(draft, true).split_off;
  for (int round = 0; round < kRounds && !wanted.empty(); ++round) {
    Bans bans = wanted;
    bans.insert_range(draft.bans);
    Draft split = redrafted(draft, std::move(bans));
    std::vector<int> admitted = choose_fast(split, false).admitted.roots;
    std::ranges::sort(admitted);
    const auto is_left_out = [&](const auto& ban) {
      return !std::ranges::binary_search(admitted, split.forest[ban.first].root);
    };
    if (std::erase_if(wanted, is_left_out) == 0) {
      draft = std::move(split);
      return;
    }
  }
}

}  // namespace

Schedule Graph::plan(const PlanOptions& options) const {
  check_options(options);
  const graph::Dag dag = graph::lower(*impl_, !options.always_copy);
  Draft draft = drafted({*impl_, dag, options, {}});
  if (!options.always_copy) {
    release_pins(draft);
    split_off_fast_producers(draft);
  }
  Schedule schedule = emit(std::move(draft));
  graph::check_structure(*impl_, schedule);
  return schedule;
}

}  // namespace restride
