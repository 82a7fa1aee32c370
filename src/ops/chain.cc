#include "ops/chain.h"

namespace restride {

Chain::Chain(Span<Value> results) {
  struct Visit {
    const Node* node;
    size_t next_operand;
  };
  SmallVector<Visit, 32> path;  // explicit, since a chain can be deeper than the stack
  for (const Value& result : results) {
    if (position(result.node().get()) < 0) path.push_back({result.node().get(), 0});
    while (!path.empty()) {
      Visit& visit = path.back();
      const auto operands = visit.node->operands();
      if (visit.next_operand == operands.size()) {
        append(visit.node);
        path.pop_back();
      } else if (const Node* operand = operands[visit.next_operand++].get(); position(operand) < 0) {
        path.push_back({operand, 0});
      }
    }
  }
}

void Chain::append(const Node* node) {
  nodes_.push_back(node);
  if (node->kind == NodeKind::input) inputs_.push_back(node);
  size_t first_unlisted = nodes_.size() - 1;
  if (2 * nodes_.size() > slots_.size()) {
    slots_ = SmallVector<int, 32>(4 * slots_.size());
    first_unlisted = 0;
  }
  for (size_t i = first_unlisted; i < nodes_.size(); ++i)
    slots_[slot_of(nodes_[i])] = static_cast<int>(i + 1);
}

}  // namespace restride
