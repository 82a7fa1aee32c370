#pragma once

#include <limits>

#include "graph/packing/deadline.h"
#include "graph/packing/problem.h"

namespace restride::packing {

enum class Outcome { found, impossible, gave_up };

struct SearchResult {
  Outcome outcome;
  Offsets offsets;  ///< If found.
  int64_t work;     ///< Sections and items visited.
};

/// A complete search for a packing of `part` within `capacity`, which is at most kMaxHeight.
SearchResult search(const Part& part, int64_t capacity, const Deadline& deadline,
                    int64_t work_limit = std::numeric_limits<int64_t>::max());

}  // namespace restride::packing
