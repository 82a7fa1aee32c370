#pragma once

#include "ops/node.h"

namespace restride {

/// The nodes that some results depend on: each once, operands before their users, in an order that depends
/// only on the structure. It does not own them.
class Chain {
 public:
  explicit Chain(Span<Value> results);

  std::span<const Node* const> nodes() const { return nodes_; }
  /// The input nodes among them, in the same order.
  std::span<const Node* const> inputs() const { return inputs_; }
  /// The place of a node in `nodes()`, or -1.
  int position(const Node* node) const { return slots_[slot_of(node)] - 1; }

 private:
  size_t slot_of(const Node* node) const {
    const size_t mask = slots_.size() - 1;
    size_t slot = (reinterpret_cast<uintptr_t>(node) * 0x9e3779b97f4a7c15U >> 32) & mask;
    while (slots_[slot] != 0 && nodes_[slots_[slot] - 1] != node) slot = (slot + 1) & mask;
    return slot;
  }
  void append(const Node* node);

  SmallVector<const Node*, 32> nodes_;
  SmallVector<const Node*, 16> inputs_;
  // An open-addressed table of positions plus 1. Every eager call builds one, so it must not allocate.
  SmallVector<int, 32> slots_ = SmallVector<int, 32>(32);
};

}  // namespace restride
