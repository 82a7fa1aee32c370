#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "restride/executor.h"
#include "restride/value.h"

namespace restride {

struct RunOptions {
  /// Null for `default_executor()`.
  Executor* executor = nullptr;
  /// `Plan::workspace_size()` bytes on the plan's device. If it needs some and this is null, the run
  /// allocates them.
  void* workspace = nullptr;
  /// Where a plan for a GPU queues its work. The run returns without waiting for it.
  CudaStream stream = {};
};

/// A chain of operations, compiled for fixed shapes, strides and types but for any addresses and alignment.
/// Plans are immutable and cheap to copy, and any number of threads may run one at once.
class RESTRIDE_API Plan {
 public:
  /// `inputs` are the values whose addresses each run supplies. Any other input that `results` read must
  /// have been made from a view, and that memory must outlive the plan.
  /// `outputs` say how each result is stored; by default, as its `dense_desc()`.
  /// All memory lies on `device`: by default that of the views that the plan holds, or else the CPU.
  Plan(Span<Value> inputs, Span<Value> results, Span<TensorDesc> outputs = {},
       std::optional<Device> device = {});

  /// Moves the data. An output may overlap an input: the result is as if the input had been read first, at
  /// the price of a temporary. Otherwise nothing is allocated. Outputs that overlap each other are an error.
  void run(Span<const void*> inputs, Span<void*> outputs, const RunOptions& options = {}) const;
  /// The same, but first checks each view against the descriptor and device that the plan was made for.
  void run_checked(Span<ConstView> inputs, Span<View> outputs, const RunOptions& options = {}) const;

  const std::vector<TensorDesc>& inputs() const;
  const std::vector<TensorDesc>& outputs() const;
  Device device() const;

  /// 1, unless the chain had no small description and was cut.
  int passes() const;
  /// The memory for the values at the cuts: 0 for one pass.
  int64_t workspace_size() const;
  /// A few lines on what a run does.
  std::string explain() const;

  struct Impl;
  /// For the library's own use.
  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

}  // namespace restride
