#pragma once

#include "graph/draft.h"

namespace restride::graph {

/// Small tensors that alone keep a large tree alive at the peak of live memory.
Bans find_pins(const Draft& draft);

}  // namespace restride::graph
