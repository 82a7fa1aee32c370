// For front ends that can tell from its arguments that a call repeats, and so need not build its values
// again.
#pragma once

#include <optional>
#include <vector>

#include "restride/plan.h"

namespace restride {

/// A plan for the CPU in the cache of the eager calls. It stays the cache's, which may drop it at any time.
class RESTRIDE_API CachedPlan {
 public:
  /// The plan that `copy(values, outs)` has left in the cache. Nothing if there is none, or if the values
  /// read anything but `inputs`. The addresses of the views do not matter.
  static std::optional<CachedPlan> find(Span<Value> inputs, Span<Value> values, Span<View> outs);

  /// Takes an address for each of those inputs and outputs. False, with nothing written, if the plan is gone.
  [[nodiscard]] bool run(const void* const* inputs, void* const* outputs) const;

 private:
  CachedPlan() = default;

  std::weak_ptr<const Plan::Impl> plan_;
  /// For each input of the plan, its place among the caller's. Empty if they are in the same order.
  std::vector<size_t> places_;
};

/// Points an input that was made from a view, and so all values that read it, at other memory with the same
/// descriptor. This is the one way to change a value: no other thread may be using any of them.
RESTRIDE_API void rebind(const Value& input, const void* data);

}  // namespace restride
