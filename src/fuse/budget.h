#pragma once

#include "ops/axis_map.h"
#include "ops/chain.h"

namespace restride::fuse {

/// Keeps the compiler's time and memory in proportion to what a chain spells out: its operations, inputs and
/// indices. The pieces that multiply out of those are paid from what earlier steps have left unspent.
class Budget {
 public:
  explicit Budget(const Chain& chain) {
    size_t widest = 0;
    for (const Node* node : chain.nodes()) {
      if (node->kind != NodeKind::input)
        widest = std::max({widest, node->joined.size(), node->params.size() / kRunParams});
    }
    most_for_a_value_ = 1024 + kPerItem * (chain.inputs().size() + widest);
  }

  /// Begins a step that lists so many operands or runs. On dense operands it always stays within `cap()`.
  void begin_step(size_t items) {
    savings_ += kPerStep + kPerItem * items;
    cap_ = std::min(savings_, most_for_a_value_);
  }
  /// The most pieces that this step may take or make.
  size_t cap() const { return cap_; }
  void spend(size_t pieces) { savings_ -= std::min(savings_, pieces); }

 private:
  static constexpr size_t kPerStep = 64;
  static constexpr size_t kPerItem = 16;

  size_t most_for_a_value_;
  size_t savings_ = 1 << 16;  // some milliseconds, so that short chains never run out
  size_t cap_ = 0;
};

}  // namespace restride::fuse
