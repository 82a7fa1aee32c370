// What is left to move into an assembled tensor once its parts are written in place.
#include <set>
#include <unordered_set>

#include "graph/moves/region.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

class FillFinder {
 public:
  FillFinder(Draft& draft, int tensor)
      : draft_(draft), dag_(*draft.dag), forest_(draft.forest), tensor_(tensor) {}

  void run() {
    const Tensor& tensor = forest_[tensor_];
    for (const int child : tensor.children) {
      if (forest_[child].link != Link::part) continue;
      if (forest_[child].path.empty()) return;
      taken_.insert(forest_[child].path.begin(), forest_[child].path.end());
      parts_.insert(forest_[child].op);
    }
    if (!taken_.empty() || is_worth_opening(dag_.ops[tensor.op])) {
      open(tensor.op, tensor.placement);
    } else {
      add({tensor.op, {}, {}, dag_.ops[tensor.op].bytes, dag_.ops[tensor.op].is_constant});
    }
    for (Fill& fill : fills_) {
      find_reads(fill);
      draft_.fills.push_back(std::move(fill));
    }
  }

 private:
  // Even if nothing is written in place, a border may be left alone, and a constant part written once.
  bool is_worth_opening(const Op& op) const {
    if (draft_.options->always_copy || op.is_constant) return false;
    if (op.kind == OpKind::embed && !op.embed->border) return true;
    if (op.kind == OpKind::concat)
      return std::ranges::any_of(op.operands, [&](int operand) { return dag_.ops[operand].is_constant; });
    return draft_.options->keep_constant_parts && dag_.has_constant_border(op) && dag_.slot(op, 0);
  }

  // Deals with some operands by themselves, and covers what lies around those with boxes.
  void open(int id, const Placement& placement) {
    const Op& op = dag_.ops[id];
    std::vector<Box> apart;
    bool all_apart = true;
    for (int i = 0; i < std::ssize(op.operands); ++i) {
      const int operand = op.operands[i];
      const Op& value = dag_.ops[operand];
      if (value.bytes == 0) continue;
      const bool is_taken = taken_.contains({id, i});
      const bool stands_alone = is_taken || op.kind != OpKind::concat || value.is_constant;
      const Derived part = stands_alone ? part_of(dag_, op, i, placement) : CopyReason::not_a_view;
      all_apart = all_apart && part.placement;
      if (!part.placement) continue;
      path_.push_back({id, i});
      if (!is_taken) {
        add({operand, path_, {}, value.bytes, value.is_constant});
      } else if (!parts_.contains(operand)) {
        open(operand, *part.placement);
      }
      path_.pop_back();
      if (const std::optional<Window> slot = dag_.slot(op, i)) apart.push_back(bounds(*slot));
    }

    const bool is_constant = all_apart && dag_.has_constant_border(op);
    if (op.kind == OpKind::reshape || op.kind == OpKind::transpose) return;
    if (is_constant && op.kind == OpKind::embed && !op.embed->border) return;
    for_each_cell(Box::whole(op.shape), apart, [&](const Box& cell, Span<int> covering) {
      if (covering.empty()) add({id, path_, cell, product(cell.sizes) * op.dtype.size(), is_constant});
    });
  }

  static Box bounds(Window window) {
    for (size_t axis = 0; axis < window.steps.size(); ++axis) {
      if (window.steps[axis] < 0) window.offsets[axis] -= window.sizes[axis] - 1;
    }
    return window;
  }

  void add(Region region) {
    int& current = current_[region.is_constant];
    if (current < 0 || fills_[current].regions.size() == kMaxRegions) {
      current = static_cast<int>(fills_.size());
      fills_.push_back({tensor_, {}, {}, region.is_constant});
    }
    fills_[current].regions.push_back(std::move(region));
  }

  // A chain is fused back to the nearest values that have memory.
  void find_reads(Fill& fill) const {
    std::unordered_set<int> seen;
    const auto is_known = [&](int op) {
      if (!seen.insert(op).second) return true;
      // Constants are never read back from an output, so that they can be folded or written once.
      const Span<int> tensors = forest_.on_op(op);
      const auto read = std::ranges::find_if(
          tensors, [&](int id) { return !dag_.ops[op].is_constant || forest_[id].role != Role::output; });
      if (read != tensors.end()) fill.reads.push_back(*read);
      return read != tensors.end();
    };
    for (const Region& region : fill.regions)
      walk_down(dag_, operands_of(dag_, region), is_known, [](int) {});
    std::ranges::sort(fill.reads);
  }

  Draft& draft_;
  const Dag& dag_;
  const Forest& forest_;
  const int tensor_;
  std::set<Hop> taken_;
  std::set<int> parts_;  // their operations
  std::vector<Hop> path_;
  std::vector<Fill> fills_;
  int current_[2] = {-1, -1};  // by whether it is constant
};

}  // namespace

int64_t Fill::bytes() const {
  int64_t total = 0;
  for (const Region& region : regions) total += region.bytes;
  return total;
}

void find_fills(Draft& draft) {
  for (int id = 0; id < draft.forest.size(); ++id) {
    if (!draft.forest[id].is_assembled() || draft.forest[id].bytes() == 0) continue;
    draft.poll();
    FillFinder(draft, id).run();
  }
}

}  // namespace restride::graph
