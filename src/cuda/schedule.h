// What the runtime sees of the CUDA back end.
#pragma once

#include <memory>

#include "cuda/gpu.h"
#include "cuda/pass.h"

namespace restride::cuda {

class ResidentTables;

/// The addresses of one run, by `fuse::Space` and index. Constants lie in the tables.
using Addresses = std::span<const void* const* const, 4>;

/// All passes of a plan, with their tables on the device.
class Schedule {
 public:
  /// Takes the program's passes. Throws `DeviceError` if the device cannot be used.
  Schedule(fuse::Program& program, Device device);

  /// Queues the passes and returns.
  void run(Addresses addresses, CudaStream stream) const;

  const std::vector<Pass>& passes() const { return passes_; }
  size_t table_bytes() const { return table_bytes_; }

 private:
  friend class Scratch;

  void launch_all(Addresses addresses, CudaStream stream) const;

  Gpu& gpu_;
  std::vector<Pass> passes_;
  std::shared_ptr<ResidentTables> tables_;  // null if there is nothing to write
  size_t table_bytes_ = 0;
};

/// Memory on a schedule's device for the work that is queued on `stream` while this object lives.
class Scratch {
 public:
  Scratch(const Schedule& schedule, size_t size, CudaStream stream);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::byte* data() const { return data_; }

 private:
  GpuScope scope_;
  Gpu& gpu_;
  CudaStream stream_;
  std::byte* data_;
};

}  // namespace restride::cuda
