#pragma once

#include "graph/packing/search.h"

namespace restride::packing {

struct Attempt {
  Outcome outcome;
  std::vector<int64_t> offsets;  ///< If found.
};

/// `pack`, for callers to whom buffers that do not fit are no error.
Attempt try_to_pack(Span<PackBuffer> buffers, const PackOptions& options);

}  // namespace restride::packing
