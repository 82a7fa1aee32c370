#pragma once

#include "restride/export.h"

namespace restride {

/// Where a large move finds its threads. Implement it to use a host's own pool.
class RESTRIDE_API Executor {
 public:
  using Task = void (*)(void* context, int index);

  virtual ~Executor() = default;

  /// How many tasks can run at once.
  virtual int concurrency() const = 0;

  /// Calls `task(context, i)` for each `i` in [0, count), in any order and on any threads, and returns when
  /// all calls have. Tasks do not throw and never wait for each other. Each needs up to 160 KiB of stack.
  virtual void run(int count, Task task, void* context) = 0;
};

/// The library's own pool. It starts on first use, takes concurrent callers, and survives `fork`.
RESTRIDE_API Executor& default_executor();

/// The threads of the default executor, the caller included. At first this is `RESTRIDE_NUM_THREADS`, or else
/// what the CPU affinity and the control group's quota allow.
RESTRIDE_API int num_threads();
RESTRIDE_API void set_num_threads(int count);

}  // namespace restride
