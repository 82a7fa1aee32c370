#pragma once

#include <cstdint>

namespace restride::test {

/// How often any thread has asked for memory so far: through `new`, or from the library by `malloc`,
/// `aligned_alloc`, `posix_memalign`, `mmap` or `pthread_create`.
int64_t allocation_count();

/// Until the end of the scope, grants `granted` such requests, refuses the next `refused`, and grants the
/// rest.
class ScopedShortage {
 public:
  ScopedShortage(int64_t granted, int64_t refused);
  ScopedShortage(const ScopedShortage&) = delete;
  ScopedShortage& operator=(const ScopedShortage&) = delete;
  ~ScopedShortage();

  bool has_refused() const;
};

}  // namespace restride::test
