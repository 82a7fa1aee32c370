#pragma once

#include <memory>
#include <mutex>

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
  /// Call after queueing work outside a capture. If the end of that cannot be marked, the tables stay for
  /// good.
  void note_use(CudaStream stream) noexcept;

  ResidentTables(const ResidentTables&) = delete;
  ResidentTables& operator=(const ResidentTables&) = delete;
  /// Makes no call to CUDA, which forbids them where it destroys a graph, and may be gone at exit.
  ~ResidentTables();

  const void* address() const;

 private:
  Gpu& gpu_;
  std::unique_ptr<Upload> upload_;
  std::mutex mutex_;
};

}  // namespace restride::cuda
