#pragma once

#include "ops/chain.h"
#include "restride/executor.h"

namespace restride {

/// Runs the plan for `results`, compiling it unless the cache has one for the same operations, descriptors
/// and constants. `addresses` has an entry for each input node of the chain, in order.
void run_cached(const Chain& chain, Span<Value> results, Span<const void*> addresses, Span<View> outs,
                Executor* executor);

}  // namespace restride
