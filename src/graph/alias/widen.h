// A root whose own port is lenient can take the strides that a tensor inside it needs.
#pragma once

#include "graph/draft.h"

namespace restride::graph {

struct Widening {
  Port wish;
  Relocation relocation;

  const Placement& placement_of(int tensor) const;
  void apply(Draft& draft);
};

inline bool is_about_strides(const Refusal& refusal) {
  return refusal.tensor >= 0 &&
         (refusal.reason == CopyReason::strides || refusal.reason == CopyReason::layout);
}

/// Other strides for a root that may get round `refusal` and that its whole tree accepts, if there are any.
std::optional<Widening> widen(const Draft& draft, int root, const Refusal& refusal);

}  // namespace restride::graph
