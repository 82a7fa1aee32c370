#pragma once

#include <vector>

#include "restride/value.h"

namespace restride::chunks {

/// Along one axis: where each chunk starts, and then the extent.
using Edges = std::vector<int64_t>;
using Grid = std::vector<Edges>;

/// Where the edges of the inputs' chunks end up in `result`, which must not be empty. Chunks of more than
/// `max_bytes` are then divided. Any grid would give right values; this one lets most chunks read few others.
Grid follow_edges(const Value& result, Span<Value> inputs, Span<Grid> grids, int64_t max_bytes);

}  // namespace restride::chunks
