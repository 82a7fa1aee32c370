// What goes into the small second memory.
#pragma once

#include "graph/memory/tenants.h"

namespace restride::graph {

struct FastChoice {
  /// Packed within the capacity.
  Tenants admitted;
  /// Producers that fit although their trees do not.
  Bans split_off;
};

/// Admits the trees that prefer the fast memory, in the order in which they begin. With `may_split`, room is
/// also set aside for `split_off`.
FastChoice choose_fast(const Draft& draft, bool may_split);

}  // namespace restride::graph
