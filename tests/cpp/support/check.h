#pragma once

#include <gtest/gtest.h>

#include "support/random.h"
#include "support/twin.h"

namespace restride::test {

struct Expectation {
  /// How each result is stored. By default it is dense, in its own layout.
  std::vector<Storage> outputs = {};
  /// Empty if any number will do.
  std::optional<int> passes = 1;
};

/// Whether the library writes what the reference computed, and no other byte. On every instruction set, the
/// chain runs three times: as a plan with all buffers against the guard page behind them, as a plan against
/// the guard page before them and on a `ShuffledExecutor`, and eagerly at the alignment that each `Storage`
/// asks for.
testing::AssertionResult matches_reference(const Twins& results, const Expectation& expectation = {});

/// The plan of a chain, with its inputs in the order of `steps_of`.
Plan plan_of(const Twins& results, Span<TensorDesc> outputs = {});

/// Runs tasks one after another in a random order, which shows shares that depend on each other.
class ShuffledExecutor final : public Executor {
 public:
  explicit ShuffledExecutor(int concurrency) : concurrency_(concurrency) {}

  int concurrency() const override { return concurrency_; }
  void run(int count, Task task, void* context) override {
    tasks_run_ += count;
    for (const int64_t i : Random(count).permutation(count)) task(context, static_cast<int>(i));
  }
  int tasks_run() const { return tasks_run_; }

 private:
  int concurrency_;
  int tasks_run_ = 0;
};

/// Selects an instruction set until the end of the scope.
class ScopedSimd {
 public:
  explicit ScopedSimd(std::string_view name) : previous_(simd()) { set_simd(name); }
  ScopedSimd(const ScopedSimd&) = delete;
  ScopedSimd& operator=(const ScopedSimd&) = delete;
  ~ScopedSimd() { set_simd(previous_); }

 private:
  std::string previous_;
};

}  // namespace restride::test
