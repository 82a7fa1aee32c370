#pragma once

#include "restride/executor.h"
#include "restride/value.h"

namespace restride {

/// `copy(take(x, indices, axis), out)` for indices that change from call to call. A plan costs
/// about a microsecond for each irregular index; where that would outlast the move, this reads them as it
/// goes. In `out`, any number of axes may stand for the indices, in row-major order.
RESTRIDE_API void gather(const Value& x, Ints indices, int64_t axis, const View& out,
                         Executor* executor = nullptr);

/// Whether a plan for so many irregular indices takes longer to make than a result of `bytes` takes to move.
constexpr bool is_costly_to_plan(int64_t indices, int64_t bytes) {
  return indices > 8 && bytes / indices < (16 << 10);
}

}  // namespace restride
