// The memory that a draft's trees take, and the copies that are worth making to take less.
#pragma once

#include "graph/draft.h"
#include "restride/pack.h"

namespace restride::graph {

/// Trees that need room in one of the two arenas.
struct Tenants {
  std::vector<int> roots;
  std::vector<PackBuffer> buffers;
  std::vector<int64_t> offsets;  // once they are packed

  void add(int root, const PackBuffer& buffer) {
    roots.push_back(root);
    buffers.push_back(buffer);
  }
};

/// All trees that the planner places, in the order of their roots.
Tenants tenants_of(const Draft& draft);

/// Small tensors that alone keep a large tree alive at the peak of live memory.
Bans find_pins(const Draft& draft);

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
