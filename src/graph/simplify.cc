#include "graph/simplify.h"

#include <map>

#include "ops/axis_map.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

template <class List>
void append_bytes(std::string& key, const List& items) {
  const size_t count = items.size();
  key.append(reinterpret_cast<const char*>(&count), sizeof count);
  key.append(reinterpret_cast<const char*>(items.data()), count * sizeof items[0]);
}

std::string key_of(const Op& op) {
  const Node& node = op.node();
  std::string key;
  append_bytes(key, Dims{static_cast<int64_t>(op.kind), static_cast<int64_t>(node.dtype.code()),
                         node.dtype.size(), node.dtype.tag()});
  append_bytes(key, node.shape);
  append_bytes(key, op.operands);
  append_bytes(key, node.params);
  return key + node.constants;
}

std::optional<Window> slice_window(const Dag& dag, const Op& op) {
  if (op.bytes() == 0) return std::nullopt;
  std::optional<Window> window = dag.selection(op);
  return window && contains(window->steps, 0) ? std::nullopt : window;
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
  return op.kind == OpKind::concat && op.bytes() != 0 ? add_concat(std::move(op)) : intern(std::move(op));
}

bool Simplifier::narrow_to_operand(int& id, Window& window) {
  const Op& concat = dag_.ops[id];
  if (concat.kind != OpKind::concat) return false;
  const int axis = concat.axis();
  std::vector<int64_t>& ends = concat_ends_[id];
  for (size_t i = ends.size(); i < concat.operands.size(); ++i)
    ends.push_back((i == 0 ? 0 : ends.back()) + dag_.ops[concat.operands[i]].shape()[axis]);

  const int64_t first = window.offsets[axis];
  const auto end = std::ranges::upper_bound(ends, first);
  if (end != std::ranges::upper_bound(ends, first + (window.sizes[axis] - 1) * window.steps[axis]))
    return false;
  id = concat.operands[end - ends.begin()];
  window.offsets[axis] -= *end - dag_.ops[id].shape()[axis];
  return true;
}

int Simplifier::add_window(int operand, Window window, const Op& like) {
  constexpr int kMaxNesting = 64;  // keeps many slices of a long chain of concats linear
  for (int i = 0; i < kMaxNesting && narrow_to_operand(operand, window);) ++i;
  const Value whole = dag_.ops[operand].value;
  Remap remap(like.operation(), whole);
  for (int axis = 0; axis < whole.rank(); ++axis)
    remap.select(axis, window.offsets[axis], window.steps[axis], window.sizes[axis]);
  Op op{OpKind::remap, remap.finish(), {operand}};
  op.label = like.label;
  return op.value.node() == whole.node() ? operand : intern(std::move(op));
}

int Simplifier::add_concat(Op op) {
  SmallVector<int, 2> operands;
  for (size_t i = 0; i < op.operands.size();) {
    const int id = op.operands[i++];
    if (dag_.ops[id].bytes() == 0) continue;
    const size_t second = i;
    std::optional<Window> window = slice_window(dag_, dag_.ops[id]);
    for (; window && i < op.operands.size(); ++i) {
      const Op& next = dag_.ops[op.operands[i]];
      if (next.bytes() == 0) continue;
      const std::optional<Window> more = slice_window(dag_, next);
      if (!more || next.operands != dag_.ops[id].operands || !extend(*window, *more, op.axis())) break;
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
    const auto [entry, is_new] = known_.try_emplace(key_of(op), id);
    if (!is_new) return entry->second;
  }
  dag_.ops.push_back(std::move(op));
  return id;
}

void share_concats(Dag& dag) {
  struct Concat {
    int id;
    SmallVector<int, 2> operands;  // before the rewrite
  };
  std::vector<Concat> concats;
  for (int id = 0; id < std::ssize(dag.ops); ++id) {
    const Op& op = dag.ops[id];
    if (op.kind == OpKind::concat && op.bytes() != 0) concats.push_back({id, op.operands});
  }
  std::ranges::stable_sort(concats, {}, [](const Concat& concat) { return concat.operands.size(); });

  constexpr ptrdiff_t kMaxCandidates = 16;
  std::map<std::array<int, 3>, std::vector<const Concat*>>
      by_start;  // the axis and two operands; shortest first
  for (const Concat& concat : concats) {
    const auto& all = concat.operands;
    Op& op = dag.ops[concat.id];
    const auto longest_at = [&](size_t i) -> const Concat* {
      const auto found = i + 1 < all.size() ? by_start.find({op.axis(), all[i], all[i + 1]}) : by_start.end();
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
    by_start[{op.axis(), all[0], all[1]}].push_back(&concat);
  }
}

}  // namespace restride::graph
