#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "cuda/gpu.h"

namespace restride::cuda {

/// A plan's tables in device memory. The plan and every graph that captured it share them. After the last
/// owner, they stay until the work that was queued on them is done.
class ResidentTables {
 public:
  /// Also frees those of earlier plans that are no longer in use. Both calls need a `GpuScope`.
  ResidentTables(Gpu& gpu, std::string_view bytes);
  /// Call after queueing work outside a capture.
  void note_use(CudaStream stream);

  ResidentTables(const ResidentTables&) = delete;
  ResidentTables& operator=(const ResidentTables&) = delete;
  /// Makes no call to CUDA, which forbids them where it destroys a graph, and may be gone at exit.
  ~ResidentTables();

  Address address() const { return reinterpret_cast<Address>(held_->memory); }

 private:
  struct LastUse {
    uint64_t stream;
    Gpu::Event event;
  };
  struct Held {
    Gpu* gpu;
    void* memory = nullptr;
    std::vector<LastUse> uses = {};
    Held* next_retired = nullptr;
  };

  static void retire(Held* held) noexcept;
  static void free_finished(Gpu& gpu) noexcept;

  static inline std::atomic<Held*> retired_ = nullptr;
  std::unique_ptr<Held> held_;
  std::mutex mutex_;
};

}  // namespace restride::cuda
