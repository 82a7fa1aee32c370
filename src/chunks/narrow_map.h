#pragma once

#include <vector>

#include "ops/axis_map.h"

namespace restride::chunks {

struct Interval {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

/// An index map that writes only an interval of its axis, from `reads` laid end to end.
struct NarrowMap {
  int axis;
  std::vector<AxisRun> runs;
  /// Ascending. There are several if they lie far apart, as the two ends of a wrapped axis do.
  std::vector<Interval> reads;
};

NarrowMap narrow_map(const AxisMap& map, Interval written);

}  // namespace restride::chunks
