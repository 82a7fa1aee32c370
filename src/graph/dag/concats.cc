// The rewrites of concats that have to see the whole graph.
#include <map>

#include "graph/dag/simplify.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

std::vector<int> count_users(const Dag& dag) {
  std::vector<int> users(dag.ops.size());
  const auto use = [&](int id) { ++users[id]; };
  for (const Op& op : dag.ops) std::ranges::for_each(op.operands, use);
  for (const KernelOps& kernel : dag.kernels) std::ranges::for_each(kernel.inputs, use);
  std::ranges::for_each(dag.outputs, use);
  return users;
}

// The axis of `shape` along which the operands of a concat follow each other once it is reshaped, if any.
std::optional<int> axis_after_reshape(const Dag& dag, const Op& concat, Ints shape) {
  const int64_t outer = product(Ints(concat.shape).first(concat.axis));
  int axis = 0;
  int64_t passed = 1;
  for (; axis < std::ssize(shape) && passed * shape[axis] <= outer; ++axis) passed *= shape[axis];
  if (passed != outer || axis == std::ssize(shape)) return std::nullopt;
  const int64_t slab_bytes = concat.bytes / shape[axis];
  const auto is_whole_slabs = [&](int operand) { return dag.ops[operand].bytes % slab_bytes == 0; };
  return std::ranges::all_of(concat.operands, is_whole_slabs) ? std::optional(axis) : std::nullopt;
}

void swap_with_concat(Dag& dag, int reshape, int axis) {
  const Op concat = dag.ops[dag.ops[reshape].operands[0]];
  Dims shape = dag.ops[reshape].shape;
  shape[axis] = -1;
  Ids operands;
  std::vector<Value> values;
  for (const int operand : concat.operands) {
    values.push_back(restride::reshape(dag.ops[operand].value, shape));
    const bool is_same = values.back().shape() == dag.ops[operand].shape;
    if (!is_same) dag.ops.emplace_back(OpKind::reshape, values.back(), Span<int>{operand}, nullptr);
    operands.push_back(is_same ? operand : static_cast<int>(dag.ops.size() - 1));
  }
  Op& op = dag.ops[reshape];
  op = Op(OpKind::concat, concatenate(values, axis), operands, op.label);
  if (concat.label != nullptr) op.origin = concat.label;
}

}  // namespace

void share_concats(Dag& dag) {
  struct Concat {
    int id;
    Ids operands;  // before the rewrite
  };
  std::vector<Concat> concats;
  for (int id = 0; id < std::ssize(dag.ops); ++id) {
    const Op& op = dag.ops[id];
    if (op.kind == OpKind::concat && op.bytes != 0) concats.push_back({id, op.operands});
  }
  std::ranges::stable_sort(concats, {}, [](const Concat& concat) { return concat.operands.size(); });

  constexpr ptrdiff_t kMaxCandidates = 16;
  // By the axis and the first two operands; shortest first.
  std::map<std::array<int, 3>, std::vector<const Concat*>> by_start;
  for (const Concat& concat : concats) {
    const auto& all = concat.operands;
    Op& op = dag.ops[concat.id];
    const auto longest_at = [&](size_t i) -> const Concat* {
      const auto found = i + 1 < all.size() ? by_start.find({op.axis, all[i], all[i + 1]}) : by_start.end();
      if (found == by_start.end()) return nullptr;
      const auto last = found->second.rbegin() + std::min(kMaxCandidates, std::ssize(found->second));
      const auto match = std::find_if(found->second.rbegin(), last, [&](const Concat* other) {
        return other->operands.size() <= all.size() - i &&
               std::equal(other->operands.begin(), other->operands.end(), all.begin() + i);
      });
      return match == last ? nullptr : *match;
    };
    op.operands.clear();
    for (size_t i = 0; i < all.size();) {
      const Concat* inner = longest_at(i);
      op.operands.push_back(inner != nullptr ? inner->id : all[i]);
      i += inner != nullptr ? inner->operands.size() : 1;
    }
    by_start[{op.axis, all[0], all[1]}].push_back(&concat);
  }
}

void reshape_before_concats(Dag& dag) {
  const std::vector<int> users = count_users(dag);
  for (size_t id = 0; id < users.size(); ++id) {
    if (dag.ops[id].kind != OpKind::transpose || dag.ops[id].bytes == 0) continue;
    const int reshape = dag.ops[id].operands[0];
    if (dag.ops[reshape].kind != OpKind::reshape) continue;
    // A concat that others read may get a tensor, of which the reshape is a view.
    const int concat = dag.ops[reshape].operands[0];
    if (dag.ops[concat].kind != OpKind::concat || users[concat] > 1) continue;
    if (const std::optional<int> axis = axis_after_reshape(dag, dag.ops[concat], dag.ops[reshape].shape))
      swap_with_concat(dag, reshape, *axis);
  }
}

}  // namespace restride::graph
