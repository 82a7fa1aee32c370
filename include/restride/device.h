#pragma once

#include <string>

#include "restride/export.h"

namespace restride {

/// Where memory lies and work runs: the CPU by default, or a CUDA GPU.
class RESTRIDE_API Device {
 public:
  constexpr Device() = default;
  /// `index` counts GPUs as `cudaSetDevice` does.
  static Device cuda(int index = 0);

  constexpr bool is_cuda() const { return index_ >= 0; }
  /// -1 for the CPU.
  constexpr int index() const { return index_; }
  /// "cpu" or "cuda:0".
  std::string name() const;

  friend constexpr bool operator==(const Device&, const Device&) = default;

 private:
  int index_ = -1;
};

/// A `cudaStream_t`. Null is the legacy default stream. Work on the CPU ignores it.
struct CudaStream {
  void* handle = nullptr;
};

/// Whether this build has the CUDA kernels.
RESTRIDE_API bool cuda_built();
/// 0 also where the kernels or a driver are missing.
RESTRIDE_API int cuda_device_count();

}  // namespace restride
