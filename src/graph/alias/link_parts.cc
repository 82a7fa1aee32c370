// Aliasing backwards: the operands of a concat, an embed, a pad or a transpose are written where the result
// lies. The largest tensors choose first. That favours the largest savings, and it places each tensor before
// its own parts, so that a deep tree is laid out once and not at every level.
#include <queue>

#include "graph/alias/survey.h"
#include "graph/alias/widen.h"

namespace restride::graph {
namespace {

constexpr int kMaxWidenings = 3;

class PartLinker {
 public:
  PartLinker(Draft& draft, ViewRefusals refusals)
      : draft_(draft), dag_(*draft.dag), forest_(draft.forest), refusals_(std::move(refusals)) {}

  void run() {
    for (int id = 0; id < forest_.size(); ++id) {
      const Tensor& tensor = forest_[id];
      if (!tensor.is_assembled() || tensor.role == Role::folded || tensor.bytes() == 0) continue;
      enqueue(tensor.op, id);
      if (tensor.role != Role::output && !draft_.options->always_copy) wait_for_hosts(id);
    }
    while (!queue_.empty()) {
      draft_.poll();
      const Task task = queue_.top();
      queue_.pop();
      if (task.tensor < 0) {
        try_sharing(task.op);
      } else if (draft_.options->always_copy) {
        forest_[task.tensor].shortfalls = {{task.op, task.bytes, {CopyReason::always_copy}}};
      } else if (forest_[task.tensor].is_assembled()) {
        assemble(task.tensor);
      }
    }
  }

 private:
  struct Task {
    int64_t bytes;
    int position;
    int precedence;  // outputs have the lowest numbers, and take parts out of the arena
    int op;
    int tensor;  // -1 to consider making one

    friend auto operator<=>(const Task&, const Task&) = default;
  };

  void enqueue(int op, int tensor) {
    queue_.push({dag_.ops[op].bytes, dag_.ops[op].position, -tensor, op, tensor});
  }

  // The values up the chain that have no tensor. If one gets a tensor, this may still become a view.
  void wait_for_hosts(int id) {
    if (draft_.ban_on(id)) return;
    for (int op = forest_[id].op; dag_.ops[op].rearranges();) {
      op = dag_.ops[op].operands[0];
      const Op& host = dag_.ops[op];
      if (!forest_.on_op(op).empty()) return;
      if (host.users == 1 && sees_through(id, host)) continue;
      std::vector<int>& waiting = waiting_[op];
      if (waiting.empty()) enqueue(op, -1);
      waiting.push_back(id);
    }
  }

  // Whether a tensor that can be a view of `op` can as well be one of its operand.
  bool sees_through(int id, const Op& op) const {
    if (op.kind != OpKind::remap || dag_.selection(op)) return op.rearranges();
    const Op& operand = dag_.ops[op.operands[0]];
    return view_of(dag_, forest_[id].op, op.operands[0], {{operand.dtype, operand.shape}})
        .placement.has_value();
  }

  // Calls `visit(tensor, relocation)` for each tensor that waits for `op` and is still free to move.
  template <class Visit>
  void offer(int op, const Placement& placement, int root, Visit visit) {
    const auto waiting = waiting_.find(op);
    if (waiting == waiting_.end()) return;
    for (const int id : waiting->second) {
      const Tensor& tensor = forest_[id];
      const auto is_part = [&](int child) { return forest_[child].link == Link::part; };
      if (id == root || tensor.parent >= 0 || std::ranges::any_of(tensor.children, is_part)) continue;
      const Derived view = view_of(dag_, tensor.op, op, placement);
      if (view.placement) visit(id, forest_.relocate(id, *view.placement, root, false));
    }
  }

  void link_waiting(int host) {
    const Placement placement = forest_[host].placement;
    offer(forest_[host].op, placement, forest_[host].root, [&](int, Relocation view) {
      if (view.is_possible) forest_.apply(std::move(view), host, Link::view);
    });
  }

  struct Worth {
    int64_t saved;
    std::optional<Refusal> complaint = {};  // the first that other strides might answer
  };

  Worth worth_at(int host, const Placement& placement) {
    const Survey found = survey(draft_, host, placement);
    Worth worth{found.saved};
    const auto hear = [&](const Refusal& refusal) {
      if (!worth.complaint && is_about_strides(refusal)) worth.complaint = refusal;
    };
    for (const Shortfall& shortfall : found.shortfalls) hear(shortfall.refusal);
    offer(forest_[host].op, placement, host, [&](int id, const Relocation& view) {
      if (view.is_possible) return void(worth.saved += forest_[id].bytes());
      hear(*view.refusal);
      refusals_.try_emplace(id, *view.refusal);
    });
    return worth;
  }

  // Gives a root the strides with which it saves the most, and returns that.
  int64_t choose_strides(int root) {
    Worth best = worth_at(root, forest_[root].placement);
    for (int i = 0; i < kMaxWidenings && best.complaint; ++i) {
      std::optional<Widening> wider = widen(draft_, root, *best.complaint);
      if (!wider) break;
      Worth worth = worth_at(root, wider->placement_of(root));
      if (worth.saved <= best.saved) break;
      wider->apply(draft_);
      best = std::move(worth);
    }
    return best.saved;
  }

  // A value that no port asks for is worth a tensor if more is saved around it than has to be moved into it.
  void try_sharing(int op) {
    if (!forest_.on_op(op).empty()) return;
    const int host = add_shared_tensor(draft_, op);
    if (choose_strides(host) > forest_[host].bytes()) {
      link_waiting(host);
      enqueue(op, host);
      return;
    }
    // Those that could have been its views are copied because of what keeps its parts out.
    const Survey found = survey(draft_, host, forest_[host].placement);
    const auto obstacle = std::ranges::find_if(
        found.shortfalls, [](const Shortfall& each) { return each.refusal.tensor >= 0; });
    if (obstacle != found.shortfalls.end()) {
      offer(op, forest_[host].placement, host,
            [&](int id, const Relocation&) { refusals_.try_emplace(id, obstacle->refusal); });
    }
    draft_.wishes.erase(host);
    forest_.remove_last();
  }

  void assemble(int host) {
    const auto wants_stopover = [&](int op, const Placement& placement) {
      bool is_wanted = false;
      offer(op, placement, forest_[host].root,
            [&](int, const Relocation& view) { is_wanted |= view.is_possible; });
      return is_wanted;
    };
    Survey found = survey(draft_, host, forest_[host].placement, wants_stopover);
    if (forest_[host].parent < 0 &&
        std::ranges::any_of(found.shortfalls, is_about_strides, &Shortfall::refusal)) {
      choose_strides(host);
      found = survey(draft_, host, forest_[host].placement, wants_stopover);
    }

    for (Adoption& adoption : found.adoptions) {
      for (const int id : adoption.relocation.evicted) {
        refusals_[id] = {adoption.relocation.refusal->reason, id};
        enqueue(forest_[id].op, id);
      }
      forest_.apply(std::move(adoption.relocation), host, Link::part, std::move(adoption.path));
    }
    for (Stopover& stopover : found.stopovers) {
      const int id = add_shared_tensor(draft_, stopover.op, stopover.placement.desc.layout());
      forest_.apply({.placements = {{id, stopover.placement}}}, host, Link::part, std::move(stopover.path));
      link_waiting(id);
      enqueue(stopover.op, id);
    }

    if (found.adoptions.empty() && found.stopovers.empty()) blame_whole_chain(host, found.shortfalls);
    forest_[host].shortfalls = std::move(found.shortfalls);
  }

  // If there was a view to be had, what stood in its way says more than what the walk down met. And strides
  // are the doing of the whole chain, so its last operation answers for them.
  void blame_whole_chain(int host, std::vector<Shortfall>& shortfalls) const {
    const auto refusal = refusals_.find(host);
    if (shortfalls.size() == 1 && refusal != refusals_.end()) shortfalls[0].refusal = refusal->second;
    int last = forest_[host].op;
    while (dag_.ops[last].kind == OpKind::reshape) last = dag_.ops[last].operands[0];
    for (Shortfall& shortfall : shortfalls) {
      if (is_about_strides(shortfall.refusal) && !dag_.ops[last].is_source()) shortfall.origin = last;
    }
  }

  Draft& draft_;
  const Dag& dag_;
  Forest& forest_;
  ViewRefusals refusals_;
  std::priority_queue<Task> queue_;
  std::unordered_map<int, std::vector<int>> waiting_;  // by operation
};

}  // namespace

void link_parts(Draft& draft, ViewRefusals refusals) { PartLinker(draft, std::move(refusals)).run(); }

}  // namespace restride::graph
