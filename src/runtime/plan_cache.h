#pragma once

#include "ops/chain.h"
#include "restride/plan.h"

namespace restride {

/// Runs the plan for `results`, compiling it unless the cache has one for the same operations, descriptors,
/// constants and device. `addresses` has an entry for each of `chain.inputs()`.
void run_cached(const Chain& chain, Span<Value> results, Span<const void*> addresses, Span<View> outs,
                const RunOptions& options);

/// That plan if the cache has it, or else null. It does not count as a hit or a miss.
std::shared_ptr<const Plan::Impl> peek_at_cache(const Chain& chain, Span<Value> results, Span<View> outs);
/// Counts as a hit, and as a use of the plan.
void note_run_by_handle(const Plan::Impl& plan);

}  // namespace restride
