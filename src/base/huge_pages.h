#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace restride {

inline constexpr size_t kHugePage = size_t{2} << 20;

/// For the whole huge pages within a block of memory. Each saves 511 page faults, and as many TLB entries.
inline void ask_for_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
  const size_t head = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (size >= head + kHugePage)
    madvise(static_cast<std::byte*>(start) + head, (size - head) / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace restride
