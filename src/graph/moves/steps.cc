// When each move runs. Time is counted in gaps: gap g lies just before kernel g. Only moves of one gap are
// ever grouped, so no group can wait for a kernel that waits for it.
#include "graph/draft.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

class Sequencer {
 public:
  explicit Sequencer(Draft& draft)
      : draft_(draft),
        forest_(draft.forest),
        last_gap_(static_cast<int>(draft.kernels.size())),
        fills_of_(forest_.size()),
        ready_(forest_.size(), kNotSeen),
        kernel_gaps_(forest_.size()),
        gaps_(last_gap_ + 1) {}

  void run() {
    for (int fill = 0; fill < std::ssize(draft_.fills); ++fill)
      fills_of_[draft_.fills[fill].tensor].push_back(fill);
    for (int kernel = 0; kernel < last_gap_; ++kernel) {
      const Interval after{kernel + 1, kernel + 1};
      for (const int id : draft_.kernels[kernel].inputs) kernel_gaps_[forest_[id].root].last = kernel + 1;
      for (const int id : draft_.kernels[kernel].outputs) {
        kernel_gaps_[forest_[id].root].include(after);
        ready_[id] = kernel + 1;
      }
    }
    for (int kernel = 0; kernel < last_gap_; ++kernel) {
      for (const int id : draft_.kernels[kernel].inputs) complete(id, kernel);
    }
    for (const int id : draft_.outputs) complete(id, last_gap_);

    reserve_table(draft_.steps, draft_.kernels.size() + draft_.fills.size());
    for (int gap = 0; gap <= last_gap_; ++gap) {
      add_moves(gaps_[gap]);
      if (gap < last_gap_) draft_.steps.push_back({gap});
    }
    find_uses();
  }

 private:
  static constexpr int kNotSeen = -1;

  template <class Visit>
  void for_each_prerequisite(int id, Visit visit) const {
    if (forest_[id].link == Link::view) return visit(forest_[id].parent);
    for (const int child : forest_[id].children) {
      if (forest_[child].link == Link::part) visit(child);
    }
    for (const int fill : fills_of_[id]) std::ranges::for_each(draft_.fills[fill].reads, visit);
  }

  // Schedules all that a tensor still lacks, by the gap `deadline`.
  void complete(int wanted, int deadline) {
    pending_.emplace_back(wanted, false);
    while (!pending_.empty()) {
      const auto [id, is_expanded] = pending_.back();
      pending_.pop_back();
      if (ready_[id] != kNotSeen) continue;
      if (!is_expanded) {
        pending_.emplace_back(id, true);
        for_each_prerequisite(id, [&](int other) { pending_.emplace_back(other, false); });
        continue;
      }
      int ready = 0;
      for_each_prerequisite(id, [&](int other) { ready = std::max(ready, ready_[other]); });
      for (const int fill : fills_of_[id]) {
        if (forest_[id].role == Role::folded) {
          draft_.folds.push_back(fill);
          continue;
        }
        const int gap = best_gap(draft_.fills[fill], deadline);
        gaps_[gap].push_back(fill);
        ready = std::max(ready, gap);
      }
      ready_[id] = ready;
    }
  }

  // A move runs once its target is live anyway, or earlier if that frees more memory than it takes.
  int best_gap(const Fill& fill, int deadline) const {
    const int root = forest_[fill.tensor].root;
    int earliest = 0;
    int released = 0;
    int64_t held = 0;
    for (const int id : fill.reads) {
      earliest = std::max(earliest, ready_[id]);
      const int source = forest_[id].root;
      if (source == root || !forest_[source].is_in_arena()) continue;
      released = std::max(released, kernel_gaps_[source].last);
      const bool is_scarce = forest_[source].prefers_fast || forest_[source].span() > forest_[root].span();
      held = is_scarce ? kMaxBytes + 1 : std::min(held + forest_[id].bytes(), kMaxBytes + 1);
    }
    int gap = forest_[root].is_in_arena() ? kernel_gaps_[root].first : 0;
    if (held > forest_[root].span()) gap = std::min(gap, released);
    return std::clamp(gap, earliest, deadline);
  }

  // Fills that read the same tensors become one plan, which reads them once.
  void add_moves(Span<int> fills) {
    struct Group {
      size_t step;
      size_t regions;
    };
    std::map<std::vector<int>, Group> groups;
    for (const int id : fills) {
      const Fill& fill = draft_.fills[id];
      Group alone{};
      Group& group = fill.is_constant ? alone : groups[fill.reads];
      if (group.regions == 0 || group.regions + fill.regions.size() > kMaxRegions) {
        group = {draft_.steps.size(), 0};
        draft_.steps.emplace_back();
      }
      group.regions += fill.regions.size();
      draft_.steps[group.step].fills.push_back(id);
    }
  }

  void find_uses() {
    draft_.uses.resize(forest_.size());
    const int count = static_cast<int>(draft_.steps.size());
    for (int step = 0; step < count; ++step) {
      const auto use = [&](int id) { draft_.uses[id].include({step, step}); };
      if (const int kernel = draft_.steps[step].kernel; kernel >= 0) {
        const KernelTensors& tensors = draft_.kernels[kernel];
        std::ranges::for_each(tensors.inputs, use);
        std::ranges::for_each(tensors.outputs, use);
        if (tensors.scratch >= 0) use(tensors.scratch);
      }
      for (const int fill : draft_.steps[step].fills) {
        std::ranges::for_each(draft_.fills[fill].reads, use);
        use(draft_.fills[fill].tensor);
      }
    }
    for (const int id : draft_.inputs) draft_.uses[id].include({0, 0});
    for (const int id : draft_.outputs) draft_.uses[id].include({count, count});
  }

  Draft& draft_;
  const Forest& forest_;
  const int last_gap_;
  std::vector<Ids> fills_of_;
  std::vector<int> ready_;  // the gap from which each tensor is complete
  // By root: after the first kernel that writes it, and after the last that uses it.
  std::vector<Interval> kernel_gaps_;
  std::vector<Ids> gaps_;
  std::vector<std::pair<int, bool>> pending_;
};

}  // namespace

void order_steps(Draft& draft) { Sequencer(draft).run(); }

void find_lifetimes(Draft& draft) {
  draft.lifetimes = draft.uses;
  for (int root = 0; root < draft.forest.size(); ++root) {
    if (draft.forest[root].parent >= 0 || draft.forest[root].children.empty()) continue;
    const auto members = draft.forest.members(root);
    for (size_t i = members.size(); i-- > 1;)
      draft.lifetimes[draft.forest[members[i]].parent].include(draft.lifetimes[members[i]]);
  }
}

}  // namespace restride::graph
