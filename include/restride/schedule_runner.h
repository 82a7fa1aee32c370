#pragma once

#include <memory>

#include "restride/executor.h"
#include "restride/schedule.h"

namespace restride {

struct RunnerOptions {
  /// `Schedule::arena_bytes` and `fast_bytes` of memory, at a multiple of `arena_alignment`, which nothing
  /// else may write while the runner is in use. It allocates whichever is null.
  void* arena = nullptr;
  void* fast = nullptr;
  /// For the moves. Null for `default_executor()`.
  Executor* executor = nullptr;
};

/// Runs a schedule in one arena. Give each thread its own; they can share the schedule.
class RESTRIDE_API Runner {
 public:
  /// Runs the schedule's `setup`. The schedule must outlive the runner, and each kernel needs a function.
  explicit Runner(const Schedule& schedule, const RunnerOptions& options = {});
  explicit Runner(const Schedule&& schedule, const RunnerOptions& options = {}) = delete;
  Runner(Runner&&) noexcept;
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  /// Runs every step and allocates nothing. The buffers may be others each time. One that is null, is less
  /// aligned than was declared, or overlaps an output or an arena is refused before anything is written.
  void run(Span<const void*> inputs, Span<void*> outputs);
  /// The same, but first checks each view against the descriptor that the graph was given.
  void run_checked(Span<ConstView> inputs, Span<View> outputs);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace restride
