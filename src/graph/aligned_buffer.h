#pragma once

#include <cstdint>

#include "restride/buffer.h"

namespace restride::graph {

/// Gives `owner` new memory, and returns `size` bytes of it at a multiple of `alignment`, a power of two.
inline std::byte* allocate_aligned(int64_t size, int64_t alignment, Buffer& owner) {
  owner = Buffer(size + alignment);
  return owner.data() + (-reinterpret_cast<intptr_t>(owner.data()) & (alignment - 1));
}

}  // namespace restride::graph
