#pragma once

#include <cstdint>

namespace restride::test {

/// How often any thread has asked for memory so far: through `new`, or from the library by `malloc`,
/// `aligned_alloc`, `posix_memalign` or `mmap`.
int64_t allocation_count();

}  // namespace restride::test
