// Index maps along one axis: the form in which slice, flip, pad, roll, take, tile, repeat and broadcast
// state their meaning.
#pragma once

#include <cstring>

#include "ops/node.h"
#include "restride/scalar.h"

namespace restride {

/// For each i < count and j < copies:  result[to + i * to_step + j * copy_step] = operand[from + i * step].
/// The runs of an axis write each index of the result exactly once.
struct AxisRun {
  int64_t from = 0;  // negative for a constant: `~from` is its offset in `Node::constants`
  int64_t step = 1;  // never 0: that is what `copies` is for
  int64_t count = 1;
  int64_t to = 0;
  int64_t to_step = 1;
  int64_t copies = 1;
  int64_t copy_step = 1;
};

/// Each costs some hundred bytes while a plan is made.
inline constexpr int64_t kMaxRunsOfAxis = int64_t{1} << 21;

struct AxisMap {
  int axis;
  SmallVector<AxisRun, 8> runs;
};

/// Builds a remap node. Its axes must all grow or all shrink, so that no stage between them is too big.
class Remap {
 public:
  Remap(const char* operation, const Value& x);

  /// Gives an axis a new extent. The runs added next fill it. Axes apply in this order.
  void begin_axis(int axis, int64_t extent);
  void add(AxisRun run);
  void add_constant(const Scalar& value, int64_t to, int64_t count);
  /// Replaces an axis by a window of itself.
  void select(int axis, int64_t from, int64_t step, int64_t count);

  Value finish();

 private:
  std::shared_ptr<Node> node_;
  size_t run_count_at_ = 0;
};

/// `Remap::select` on one axis.
Value window_along(const char* operation, const Value& x, int axis, int64_t from, int64_t step,
                   int64_t count);

inline constexpr size_t kRunParams = sizeof(AxisRun) / sizeof(int64_t);

/// Calls `visit(const AxisMap&)` for each axis of a remap node.
template <class Visit>
void for_each_axis_map(const Node& node, Visit visit) {
  for (const int64_t* next = node.params.begin(); next != node.params.end();) {
    AxisMap map{static_cast<int>(next[0]), {}};
    map.runs.resize(next[1]);
    std::memcpy(static_cast<void*>(map.runs.data()), next + 2, map.runs.size() * sizeof(AxisRun));
    next += 2 + map.runs.size() * kRunParams;
    visit(map);
  }
}

}  // namespace restride
