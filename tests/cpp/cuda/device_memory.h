#pragma once

#include "restride/restride.h"
#include "support/memory.h"

namespace restride::test {

inline bool on_real_gpu = false;

/// A copy of some host memory on the GPU, at the same alignment and in an allocation that ends with it, so
/// that compute-sanitizer sees stray accesses. The emulator uses the host memory itself, and learns its
/// bounds.
class Mirror {
 public:
  Mirror(void* host, size_t size);
  explicit Mirror(Bytes& host) : Mirror(host.data(), host.size()) {}
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror();

  uint8_t* data() const { return device_; }
  View view(const TensorDesc& desc, int64_t offset = 0) const {
    return {device_ + offset, desc, Device::cuda()};
  }
  /// Waits for the GPU, and updates the host memory.
  void download() const;

 private:
  uint8_t* host_;
  uint8_t* device_;
  size_t size_;
};

}  // namespace restride::test
