// Runs the kernel's own code on the CPU, block by block and thread by thread, on host memory.
#pragma once

#include <map>
#include <mutex>

#include "cuda/gpu.h"

namespace restride::cuda {

/// Does all work at once. It throws `DeviceError` for what would fault or race on a GPU: a misaligned access,
/// one outside shared memory or the tables, and two threads that meet in shared memory with no barrier
/// between them.
class EmulatedGpu : public Gpu {
 public:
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

  size_t uploads() const;

 private:
  mutable std::mutex mutex_;
  std::map<Address, size_t> upload_sizes_;
};

/// Two GPUs, so that they can be mixed up.
class EmulatedDriver final : public Driver {
 public:
  int device_count() override { return std::size(gpus_); }
  Gpu& open(int index) override { return gpus_[index]; }

 private:
  EmulatedGpu gpus_[2];
};

}  // namespace restride::cuda
