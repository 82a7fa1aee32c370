// Aliasing forwards: a slice, a transpose or a broadcast reads its operand where that lies.
#include "graph/alias/widen.h"
#include "graph/draft.h"

namespace restride::graph {
namespace {

// How many values up a chain are tried. Nearer ones come first, since they keep less memory alive.
constexpr int kMaxHostValues = 4;
// Widening visits a whole tree, so it is left to the first few views.
constexpr size_t kMaxChildrenToWiden = 16;

class ViewLinker {
 public:
  explicit ViewLinker(Draft& draft) : draft_(draft), dag_(*draft.dag), forest_(draft.forest) {}

  ViewRefusals run() {
    for (const int op : dag_.order) {
      // Strict ports go first: a lenient one can then read the same copy.
      SmallVector<int, 8> tensors(forest_.on_op(op));
      if (tensors.size() > 2)
        std::ranges::stable_sort(tensors, {}, [&](int id) { return leniency(forest_[id]); });
      for (size_t i = 0; i < tensors.size(); ++i) {
        Tensor& tensor = forest_[tensors[i]];
        if (tensor.role != Role::demanded && tensor.role != Role::shared) continue;
        const bool is_linked =
            tensor.bytes() != 0 && link(tensors[i], {tensors.data(), std::min(i, Forest::kMaxCandidates)});
        if (!is_linked && dag_.ops[op].is_constant && !draft_.options->always_copy)
          tensor.role = Role::folded;
      }
    }
    return std::move(refusals_);
  }

 private:
  static int64_t leniency(const Tensor& tensor) {
    if (tensor.role != Role::demanded && tensor.role != Role::shared) return -1;
    return std::ranges::count(tensor.port->strides, Stride::any());
  }

  bool link(int id, Span<int> earlier) {
    if (const std::optional<Refusal> ban = draft_.ban_on(id)) {
      refusals_[id] = *ban;
      return false;
    }
    // A constant is folded rather than read from an output, which would be written in every run.
    const auto accepts = [&](int host) {
      const bool is_constant_output = draft_.op_of(id).is_constant && forest_[host].role == Role::output;
      return !is_constant_output && link_to(id, host);
    };
    if (std::ranges::any_of(earlier, accepts)) return true;
    if (draft_.options->always_copy) return false;
    int tried = 0;
    for (int op = forest_[id].op; dag_.ops[op].rearranges() && tried < kMaxHostValues;) {
      op = dag_.ops[op].operands[0];
      if (std::ranges::any_of(forest_.candidates_on(op), accepts)) return true;
      tried += forest_.on_op(op).empty() ? 0 : 1;
    }
    return false;
  }

  Relocation attempt(int id, int host, const Placement& host_placement) const {
    const Derived view = view_of(dag_, forest_[id].op, forest_[host].op, host_placement);
    if (!view.placement) return {.refusal = Refusal{view.reason, id}, .is_possible = false};
    return forest_.relocate(id, *view.placement, forest_[host].root, false);
  }

  bool link_to(int id, int host) {
    Relocation relocation = attempt(id, host, forest_[host].placement);
    if (!relocation.is_possible) {
      const Refusal refusal = *relocation.refusal;
      if (refusal.reason != CopyReason::not_a_view) refusals_.try_emplace(id, refusal);
      if (draft_.options->always_copy || forest_.root_of(host).children.size() > kMaxChildrenToWiden)
        return false;
      std::optional<Widening> wider = widen(draft_, forest_[host].root, refusal);
      if (!wider) return false;
      relocation = attempt(id, host, wider->placement_of(host));
      if (!relocation.is_possible) return false;
      wider->apply(draft_);
    }
    forest_.apply(std::move(relocation), host, Link::view);
    return true;
  }

  Draft& draft_;
  const Dag& dag_;
  Forest& forest_;
  ViewRefusals refusals_;
};

}  // namespace

ViewRefusals link_views(Draft& draft) { return ViewLinker(draft).run(); }

}  // namespace restride::graph
