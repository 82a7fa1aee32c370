#include "graph/alias/survey.h"

#include <unordered_set>

namespace restride::graph {
namespace {

// Bounds the recursion, and the time that many tensors can spend on one long chain of views.
constexpr size_t kMaxPath = 128;

class Surveyor {
 public:
  Surveyor(const Draft& draft, int host, const WantsStopover& wants_stopover)
      : draft_(draft),
        dag_(*draft.dag),
        forest_(draft.forest),
        host_(host),
        wants_stopover_(wants_stopover) {}

  Survey run(const Placement& placement) {
    visit(forest_[host_].op, placement);
    return std::move(result_);
  }

 private:
  void visit(int id, const Placement& placement) {
    const Op& op = dag_.ops[id];
    if (op.is_constant) return fall_short(id, {op.is_source() ? CopyReason::external : CopyReason::border});
    if (!visited_.insert(id).second) {
      const Span<int> tensors = forest_.on_op(id);
      return fall_short(id, {op.kind == OpKind::input ? CopyReason::external : CopyReason::placed_already,
                             tensors.empty() ? -1 : tensors.front()});
    }

    std::optional<Refusal> first_refusal;
    for (const int tensor : forest_.candidates_on(id)) {
      if (tensor == host_ || forest_[tensor].link == Link::view) continue;
      const std::optional<Refusal> refusal = adopt(tensor, placement);
      if (!refusal) return;
      if (!first_refusal) first_refusal = refusal;
    }
    // What lies below another tensor is for that one to take.
    if (first_refusal && (op.is_source() || !path_.empty())) return fall_short(id, *first_refusal);

    if (wants_stopover_ && forest_.on_op(id).empty() && wants_stopover_(id, placement)) {
      result_.stopovers.push_back({id, placement, path_});
    } else {
      descend(id, placement);
    }
  }

  std::optional<Refusal> adopt(int id, const Placement& placement) {
    const Tensor& tensor = forest_[id];
    if (!tensor.is_in_arena()) return Refusal{CopyReason::external, id};
    if (tensor.parent >= 0 || id == forest_[host_].root) return Refusal{CopyReason::placed_already, id};
    Relocation relocation = forest_.relocate(id, placement, forest_[host_].root, true);
    if (!relocation.is_possible || relocation.evicted_bytes >= tensor.bytes()) return relocation.refusal;
    if (std::optional<Refusal> ban = draft_.ban_on(id)) return ban;
    result_.saved += tensor.bytes() - relocation.evicted_bytes;
    result_.adoptions.push_back({std::move(relocation), path_});
    return std::nullopt;
  }

  void descend(int id, const Placement& placement) {
    const Op& op = dag_.ops[id];
    const bool keeps_operands =
        op.kind == OpKind::remap ? dag_.slot(op, 0).has_value() : op.kind != OpKind::cast;
    if (!keeps_operands || path_.size() == kMaxPath) {
      result_.shortfalls.push_back({id, op.bytes, {reason_to_stop_at(op)}});
      return;
    }
    int64_t border = op.bytes;
    for (int i = 0; i < std::ssize(op.operands); ++i) {
      const int operand = op.operands[i];
      if (dag_.ops[operand].bytes == 0) continue;
      border -= dag_.ops[operand].bytes;
      path_.push_back({id, i});
      if (const Derived part = part_of(dag_, op, i, placement); part.placement) {
        visit(operand, *part.placement);
      } else {
        fall_short(operand, {part.reason});
      }
      path_.pop_back();
    }
    if (border != 0)
      result_.shortfalls.push_back({id, border, {CopyReason::border}, dag_.has_constant_border(op)});
  }

  // A slice has strides of its own, but cannot be moved away from the rest of its operand.
  CopyReason reason_to_stop_at(const Op& op) const {
    if (!dag_.selection(op) || op.bytes >= dag_.ops[op.operands[0]].bytes) return CopyReason::not_a_view;
    if (forest_[host_].role == Role::output) return CopyReason::external;
    const auto joins = [&](const Hop& hop) { return dag_.ops[hop.op].kind >= OpKind::remap; };
    return std::ranges::any_of(path_, joins) ? CopyReason::placed_already : CopyReason::not_a_view;
  }

  // The blame goes to the last operation on the way that is more than a reshape.
  void fall_short(int id, Refusal refusal) {
    const auto hop = std::ranges::find_last_if(
        path_, [&](const Hop& each) { return dag_.ops[each.op].kind != OpKind::reshape; });
    const int origin = hop.empty() ? forest_[host_].op : hop.front().op;
    result_.shortfalls.push_back({origin, dag_.ops[id].bytes, std::move(refusal), dag_.ops[id].is_constant});
  }

  const Draft& draft_;
  const Dag& dag_;
  const Forest& forest_;
  const int host_;
  const WantsStopover& wants_stopover_;
  std::unordered_set<int> visited_;
  std::vector<Hop> path_;
  Survey result_;
};

}  // namespace

Survey survey(const Draft& draft, int host, const Placement& placement, const WantsStopover& wants_stopover) {
  return Surveyor(draft, host, wants_stopover).run(placement);
}

}  // namespace restride::graph
