// The memory that a draft's trees take.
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

}  // namespace restride::graph
