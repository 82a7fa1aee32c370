#include "graph/dag/simplify.h"

#include "ops/axis_map.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

bool is_same(const Op& a, const Op& b) {
  return a.kind == b.kind && a.operands == b.operands && a.dtype == b.dtype && a.shape == b.shape &&
         a.node().params == b.node().params && a.node().constants == b.node().constants;
}

// Like operations on neighbouring operands get neighbouring hashes, and so stay in the cache.
size_t hash_of(const Op& op) {
  size_t hash = std::hash<std::string>()(op.node().constants);
  const auto mix = [&](int64_t item) { hash = mixed(hash, item); };
  const int anchor = op.operands.empty() ? 0 : op.operands.back();
  for (const int operand : op.operands) mix(operand - anchor);
  std::ranges::for_each(op.shape, mix);
  std::ranges::for_each(op.node().params, mix);
  return hash + anchor;
}

std::optional<Window> slice_window(const Dag& dag, const Op& op) {
  if (op.bytes == 0) return std::nullopt;
  std::optional<Window> window = dag.selection(op);
  return window && std::ranges::contains(window->steps, 0) ? std::nullopt : window;
}

// Extends `window` along an axis if `next` continues it there.
bool extend(Window& window, const Window& next, int axis) {
  Window expected = window;
  expected.offsets[axis] += window.sizes[axis] * window.steps[axis];
  expected.sizes[axis] = next.sizes[axis];
  if (expected.offsets != next.offsets || expected.sizes != next.sizes || expected.steps != next.steps)
    return false;
  window.sizes[axis] += next.sizes[axis];
  return true;
}

}  // namespace

int Simplifier::add(Op op) {
  if (const std::optional<Window> window = slice_window(dag_, op))
    return add_window(op.operands[0], *window, op);
  return op.kind == OpKind::concat && op.bytes != 0 ? add_concat(std::move(op)) : intern(std::move(op));
}

bool Simplifier::narrow_to_operand(int& id, Window& window) {
  const Op& concat = dag_.ops[id];
  if (concat.kind != OpKind::concat) return false;
  const int axis = concat.axis;
  std::vector<int64_t>& ends = concat_ends_[id];
  for (size_t i = ends.size(); i < concat.operands.size(); ++i)
    ends.push_back((i == 0 ? 0 : ends.back()) + dag_.ops[concat.operands[i]].shape[axis]);

  const int64_t first = window.offsets[axis];
  const auto end = std::ranges::upper_bound(ends, first);
  if (end != std::ranges::upper_bound(ends, first + (window.sizes[axis] - 1) * window.steps[axis]))
    return false;
  id = concat.operands[end - ends.begin()];
  window.offsets[axis] -= *end - dag_.ops[id].shape[axis];
  return true;
}

int Simplifier::add_window(int operand, Window window, const Op& like) {
  constexpr int kMaxNesting = 64;  // keeps many slices of a long chain of concats linear
  for (int i = 0; i < kMaxNesting && narrow_to_operand(operand, window);) ++i;
  const Value whole = dag_.ops[operand].value;
  Remap remap(like.operation(), whole);
  for (int axis = 0; axis < whole.rank(); ++axis)
    remap.select(axis, window.offsets[axis], window.steps[axis], window.sizes[axis]);
  Op op(OpKind::remap, remap.finish(), {operand}, like.label);
  return op.value.node() == whole.node() ? operand : intern(std::move(op));
}

int Simplifier::add_concat(Op op) {
  Ids operands;
  for (size_t i = 0; i < op.operands.size();) {
    const int id = op.operands[i++];
    if (dag_.ops[id].bytes == 0) continue;
    const size_t second = i;
    std::optional<Window> window = slice_window(dag_, dag_.ops[id]);
    for (; window && i < op.operands.size(); ++i) {
      const Op& next = dag_.ops[op.operands[i]];
      if (next.bytes == 0) continue;
      const std::optional<Window> more = slice_window(dag_, next);
      if (!more || next.operands != dag_.ops[id].operands || !extend(*window, *more, op.axis)) break;
    }
    operands.push_back(i == second ? id : add_window(dag_.ops[id].operands[0], *window, op));
  }
  if (operands.size() == 1) return operands.front();
  op.operands = operands;
  return intern(std::move(op));
}

int Simplifier::intern(Op op) {
  const int id = static_cast<int>(dag_.ops.size());
  if (op.node().kind != NodeKind::input) {
    const size_t hash = hash_of(op);
    const int* same = known_.find(hash, [&](int other) { return is_same(op, dag_.ops[other]); });
    if (same != nullptr) return *same;
    known_.add(hash, id);
  }
  dag_.ops.push_back(std::move(op));
  return id;
}

}  // namespace restride::graph
