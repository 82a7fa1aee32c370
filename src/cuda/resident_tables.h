#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "cuda/gpu.h"

namespace restride::cuda {

/// A plan's tables in device memory. The plan and every graph that captured it share them. After the last
/// owner, they stay until the work that was queued on them is done.
///
/// An event after each run tells when that is, but costs a fifth of a small call. The default stream is never
/// destroyed, so there one event is enough: after the next run of any plan, once these tables have no owner.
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

  const void* address() const { return held_->memory; }

 private:
  struct LastUse {
    uint64_t stream;
    Gpu::Event event;
  };
  struct Held {
    Gpu* gpu;
    void* memory = nullptr;
    std::vector<LastUse> uses = {};
    std::atomic<bool> ran_on_default_stream = false;
    Held* next = nullptr;

    void mark(CudaStream stream);
  };
  using List = std::atomic<Held*>;

  static void push(List& list, Held* held) noexcept;
  static void mark_unmarked(Gpu& gpu);
  static void free_finished(Gpu& gpu) noexcept;

  /// Tables without an owner: those that still lack the default stream's event, and those that have all.
  static inline List unmarked_ = nullptr;
  static inline List retired_ = nullptr;
  std::unique_ptr<Held> held_;
  std::mutex mutex_;
};

}  // namespace restride::cuda
