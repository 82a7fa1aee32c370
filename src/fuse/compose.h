#pragma once

#include "fuse/program.h"
#include "ops/chain.h"

namespace restride::fuse {

/// Composes the index maps of a chain, from its inputs to its `results`, which are stored as `outputs`.
/// Every input node of the chain must be in `inputs` or in `captured`.
Program compose(const Chain& chain, Span<const Node*> inputs, Span<const Node*> captured, Span<Value> results,
                Span<TensorDesc> outputs);

}  // namespace restride::fuse
