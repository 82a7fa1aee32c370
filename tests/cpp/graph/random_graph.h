#pragma once

#include <deque>

#include "graph/network.h"
#include "support/random.h"

namespace restride::test {

/// Kernels with random ports among random movement operations, and options to plan them with.
struct RandomGraph {
  explicit RandomGraph(const Random& random);

  std::deque<std::vector<uint64_t>> constants;
  Network network;
  PlanOptions options;
  /// Then kernels may read anything, and only the validator can judge the run.
  bool has_stale_border = false;
};

}  // namespace restride::test
