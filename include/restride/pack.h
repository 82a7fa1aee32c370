#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "restride/export.h"
#include "restride/span.h"

namespace restride {

/// `size` bytes that are live in [lower, upper), at an offset that is a multiple of `alignment`.
/// A buffer with no bytes or an empty lifetime takes no room and gets offset 0.
struct PackBuffer {
  int64_t lower = 0;
  int64_t upper = 0;
  int64_t size = 0;
  int64_t alignment = 1;
};

struct PackOptions {
  /// The bytes that every buffer must lie within. Any packing that fits is returned at once.
  std::optional<int64_t> capacity = {};
  /// Seconds for the search that follows the greedy orders: 0 for none, infinity for no limit.
  double time_limit = 10;
  /// Called again and again while the work lasts. It can throw to end the call, as on Ctrl-C.
  std::function<void()> poll = {};
};

/// An offset for each buffer, such that buffers that are live together share no byte.
///
/// With a capacity, throws `Error` if no packing is found; the message says whether none exists or the time
/// ran out. Without one, returns the lowest packing found by the time that the search stops making progress.
/// The result depends on the arguments alone, unless the clock ends the search.
RESTRIDE_API std::vector<int64_t> pack(Span<PackBuffer> buffers, const PackOptions& options = {});

/// The most bytes that are live at one time. No packing is lower.
RESTRIDE_API int64_t peak_live_bytes(Span<PackBuffer> buffers);

}  // namespace restride
