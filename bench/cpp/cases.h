#pragma once

#include <string>
#include <vector>

#include "restride/restride.h"

namespace restride::bench {

/// A chain on one dense input, and a formula for its result that does not use the library.
struct Case {
  std::string name;
  TensorDesc input;
  Value (*chain)(const Value& x);
  /// For the row-major position of an output element, that of the input element it holds; -1 for a zero.
  int64_t (*source)(int64_t position);
};

/// Tiny ones, which show the cost of a call, and large ones, which show that of the move.
std::vector<Case> all_cases();

}  // namespace restride::bench
