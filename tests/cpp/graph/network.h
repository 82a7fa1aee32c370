// Graphs of stand-in kernels, and the comparison of a planned run with an always-copy one.
#pragma once

#include <gtest/gtest.h>

#include "restride/graph.h"

namespace restride::test {

/// What one run produced: each output in row-major order, and a hash of what each kernel read.
struct Outcome {
  std::vector<std::string> outputs;
  std::vector<uint64_t> readings;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

/// A kernel that hashes all its inputs, writes bytes that depend on that hash, and spoils its scratch memory.
KernelFunction hashing_kernel(const Kernel& kernel);

/// Runs twice in one poisoned arena, with different inputs in different buffers.
std::vector<Outcome> run_twice(const Schedule& schedule);

/// A graph whose kernels are stand-ins, on float32 unless a value says otherwise.
class Network : public Graph {
 public:
  std::vector<Value> add(Kernel spec);

  Value in(Ints shape) { return input("in" + std::to_string(++count_), {f32, shape}); }
  void out(const Value& value) { output("out" + std::to_string(++count_), value); }
  /// A kernel with no inputs, one with no outputs, and one that may overwrite its input.
  Value produce(Ints shape, const Port& port = {});
  void consume(const Value& value, const Port& port = {});
  Value update(const Value& value, const Port& port = {});

  /// Plans, validates, and expects the values of an always-copy run.
  Schedule checked(const PlanOptions& options = {}) const;

 private:
  int count_ = 0;
};

/// Expects exactly these bytes to be copied in each run, by reason.
testing::AssertionResult copies(const Schedule& schedule, const std::map<CopyReason, int64_t>& expected);
int count_moves(const Schedule& schedule);
const Schedule::Step& step_named(const Schedule& schedule, std::string_view name);
/// Whether the kernel at that step writes its first output over its first input.
bool runs_in_place(const Schedule& schedule, const Schedule::Step& step);
int count_in_place(const Schedule& schedule);

}  // namespace restride::test
