#pragma once

#include <algorithm>

#include "restride/executor.h"
#include "restride/tensor.h"

namespace restride {

/// An input of `join`: dense rows on the CPU, one after another.
struct DenseRows {
  const void* data;
  int64_t row_bytes;
};

/// A `concatenate` or `stack` of dense inputs with no plan, for shapes that change from call to call. Each
/// input has `rows` rows, the product of its extents before the axis. `out` gets the first row of every
/// input, then the second, and so on, in row-major order.
RESTRIDE_API void join(Span<DenseRows> inputs, int64_t rows, const View& out, Executor* executor = nullptr);

/// Whether `join` is done before a plan, which costs about a microsecond for each input, has repaid its
/// making.
constexpr bool is_quicker_to_join(int64_t inputs, int64_t rows, int64_t bytes) {
  const int64_t microseconds = inputs + 12;
  return rows <= 256 * microseconds / std::max<int64_t>(inputs, 1) && bytes / microseconds < (32 << 10);
}

}  // namespace restride
