#pragma once

#include <bit>
#include <climits>
#include <cstdint>

namespace restride::packing {

/// When a search that is stuck should take back its last decisions and try others, and how many.
///
/// Most restarts are shallow, which keeps what is solved. The mistake may be an early one, though, so the
/// search starts over once being stuck has cost more than getting there did. All limits grow with Luby's
/// sequence, which has no bound, so the search stays complete.
class Restarts {
 public:
  void note_progress(int unplaced) {
    if (unplaced < fewest_in_attempt_) {
      fewest_in_attempt_ = unplaced;
      conflicts_ = 0;
    }
    if (unplaced < fewest_in_run_) {
      fewest_in_run_ = unplaced;
      attempt_ = 1;
    }
  }

  /// How many of the `depth` decisions to take back now; mostly 0. `work` is all that the search has done.
  int64_t note_conflict(int64_t depth, int64_t work) {
    const int64_t scale = luby(attempt_);
    if (++conflicts_ < kPatience * scale) return 0;
    if (attempt_++ == 1) stuck_since_ = work;
    conflicts_ = 0;
    fewest_in_attempt_ = INT_MAX;
    if (depth <= kDepth * scale) return depth;
    if (work - stuck_since_ <= kStuckCost * luby(run_) * (stuck_since_ - run_start_)) return kDepth * scale;
    ++run_;
    run_start_ = work;
    fewest_in_run_ = INT_MAX;
    return depth;
  }

 private:
  // Empirical.
  static constexpr int64_t kPatience = 10;
  static constexpr int64_t kDepth = 30;
  static constexpr int64_t kStuckCost = 2;

  /// 1, 1, 2, 1, 1, 2, 4, 1, ... for n = 1, 2, ...
  static int64_t luby(uint64_t n) {
    while (!std::has_single_bit(n + 1)) n -= std::bit_floor(n) - 1;
    return static_cast<int64_t>((n + 1) / 2);
  }

  // A run starts from nothing. An attempt starts from any restart.
  uint64_t run_ = 1;
  int64_t run_start_ = 0;
  int64_t stuck_since_ = 0;
  int fewest_in_run_ = INT_MAX;
  uint64_t attempt_ = 1;   // counted since the run last got further
  int64_t conflicts_ = 0;  // since the attempt last got further
  int fewest_in_attempt_ = INT_MAX;
};

}  // namespace restride::packing
