#pragma once

#include "support/random.h"
#include "support/twin.h"

namespace restride::test {

struct RandomChain {
  Twins results;
  std::vector<Storage> outputs;
};

/// A graph of up to `max_operations` of any kind, with several inputs and results. Inputs have at most
/// `max_bytes`, and other values a few times that.
RandomChain random_chain(const Random& random, int64_t max_bytes, int max_operations);

}  // namespace restride::test
