#pragma once

#include "arrays/new_results.h"
#include "repeats/call_key.h"
#include "restride/cached_plan.h"

namespace restride::python {

/// What `evaluate` did for some results, ready to be done again on other arrays like those that they read.
class KnownMove {
 public:
  /// For results that have just been evaluated: into new arrays, or a single one into `out`.
  /// Null if they cannot be repeated from the addresses of `inputs` alone.
  static std::shared_ptr<const KnownMove> find(Span<Value> inputs, std::span<const Operand> results,
                                               nb::handle out);

  explicit KnownMove(CachedPlan plan) : plan_(std::move(plan)) {}

  /// The results in the holes of `skeleton`, or the key's `out`. Null if the cache has dropped the plan.
  nb::object run(const void* const* inputs, nb::handle skeleton, const CallKey& key) const;

 private:
  CachedPlan plan_;
  NewResults results_;
};

}  // namespace restride::python
