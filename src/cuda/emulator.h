// Runs the kernel's own code on the CPU, block by block and thread by thread, on host memory.
#pragma once

#include <map>
#include <mutex>

#include "cuda/checked_machine.h"
#include "cuda/gpu.h"

namespace restride::cuda {

/// Does all work at once. It throws `DeviceError` for what would fault or race on a GPU: a misaligned access,
/// one out of bounds, two threads that meet in shared memory with no barrier between them, and a result that
/// depends on the order of blocks.
class EmulatedGpu : public Gpu {
 public:
  using Kernel = void(CheckedMachine& machine, const Grid& grid, uint32_t block);
  /// The kernel as the C++ compiler builds it.
  static Kernel run_source;

  explicit EmulatedGpu(Kernel* kernel = run_source) : kernel_(kernel) {}

  void* enter() override { return nullptr; }
  void leave(void* /*previous*/) noexcept override {}

  void* upload(std::string_view bytes) override;
  void free_upload(void* memory) noexcept override;
  void* allocate(size_t size, CudaStream stream) override;
  void free(void* memory, CudaStream stream) noexcept override;
  void launch(const Grid& grid, uint32_t blocks, std::span<const Address> addresses,
              CudaStream stream) override;

  bool share_with_capture(CudaStream /*stream*/, const std::shared_ptr<const void>& /*owned*/) override {
    return false;
  }
  uint64_t stream_id(CudaStream stream) override { return reinterpret_cast<uintptr_t>(stream.handle); }
  Event new_event() override { return nullptr; }
  void record(Event /*event*/, CudaStream /*stream*/) override {}
  bool has_happened(Event /*event*/) noexcept override { return true; }
  void delete_event(Event /*event*/) noexcept override {}
  void order(CudaStream /*earlier*/, CudaStream /*later*/) override {}
  void wait_for(CudaStream /*stream*/) override {}

  /// While any tensor is declared, all memory but those, the tables and scratch is out of bounds.
  void declare_tensor(const void* memory, size_t size);
  void forget_tensor(const void* memory) noexcept;
  size_t uploads() const;

 private:
  using Sizes = std::map<Address, size_t>;

  void* new_memory(size_t size, Sizes& sizes);
  void delete_memory(void* memory, Sizes& sizes) noexcept;
  Allocation upload_at(const void* memory) const;
  std::vector<Allocation> memory_beside(Allocation tables) const;

  Kernel* kernel_;
  mutable std::mutex mutex_;
  Sizes uploads_;
  Sizes scratch_;
  Sizes tensors_;
};

/// Two GPUs, so that they can be mixed up.
class EmulatedDriver final : public Driver {
 public:
  explicit EmulatedDriver(EmulatedGpu::Kernel* kernel = EmulatedGpu::run_source)
      : gpus_{EmulatedGpu(kernel), EmulatedGpu(kernel)} {}

  int device_count() override { return std::size(gpus_); }
  EmulatedGpu& open(int index) override { return gpus_[index]; }

 private:
  EmulatedGpu gpus_[2];
};

}  // namespace restride::cuda
