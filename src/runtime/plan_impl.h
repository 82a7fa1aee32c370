#pragma once

#include <atomic>

#include "cpu/schedule.h"
#include "cuda/schedule.h"
#include "ops/chain.h"
#include "restride/plan.h"

namespace restride {

void check_output_count(size_t outputs, size_t results);

struct Plan::Impl {
  /// Each run supplies the addresses of `parameters`. Other inputs keep those that they were made with.
  Impl(const Chain& chain, Span<const Node*> parameters, Span<Value> values, Span<TensorDesc> output_descs,
       std::optional<Device> where = {});

  void run(const void* const* input_addresses, void* const* output_addresses,
           const RunOptions& options) const;
  /// Roughly, for the cache's budget.
  size_t footprint() const { return footprint_; }

  std::vector<TensorDesc> inputs;
  std::vector<TensorDesc> outputs;
  std::vector<TensorDesc> captured;
  std::vector<const void*> captured_addresses;
  /// For each of `Chain(results).inputs()`: which of `inputs` or of `captured` it is.
  SmallVector<fuse::Place, 4> input_places;
  std::vector<fuse::Cut> cuts;
  Device device;
  /// The passes are in one of these two.
  std::vector<cpu::Schedule> passes;
  std::optional<cuda::Schedule> on_gpu;
  int64_t workspace_size = 0;
  std::string_view simd;
  std::vector<Value> results;
  /// A `CachedPlan` runs without the cache's lock, so the cache learns of that use only when it would drop
  /// it.
  mutable std::atomic<bool> has_run_by_handle = false;

 private:
  void run_passes(const void* const* input_addresses, void* const* output_addresses,
                  const RunOptions& options) const;
  void run_through_temporaries(const void* const* input_addresses, void* const* output_addresses,
                               const RunOptions& options) const;
  template <class Use>
  void with_scratch(int64_t size, CudaStream stream, Use use) const;
  /// Returns the inputs of the chain that are not among `parameters`.
  SmallVector<const Node*, 4> place_inputs(const Chain& chain, Span<const Node*> parameters);
  void capture(const InputNode& input);
  void schedule_on_cpu(fuse::Program& program);
  void keep_constants(const std::vector<std::string>& elements);

  SmallVector<ByteRange, 4> input_ranges_;
  std::vector<cpu::VectorBytes> patterns_;
  std::vector<const void*> constant_addresses_;
  size_t footprint_ = 0;
};

}  // namespace restride
