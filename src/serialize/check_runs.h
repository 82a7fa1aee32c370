#pragma once

#include "ops/axis_map.h"

namespace restride::format {

/// Throws unless the runs are what the compiler takes for granted: they read within [0, `from_extent`), their
/// loops nest, and they write each index of [0, `to_extent`) exactly once. The time does not depend on the
/// extents, which must not exceed `kMaxBytes`.
void check_runs(Span<AxisRun> runs, int64_t from_extent, int64_t to_extent);

}  // namespace restride::format
