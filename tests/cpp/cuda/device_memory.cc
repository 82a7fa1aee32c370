#include "device_memory.h"

#ifdef RESTRIDE_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace restride::test {

#ifdef RESTRIDE_HAS_CUDA
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace
#endif

Mirror::Mirror(void* host, size_t size) : host_(static_cast<uint8_t*>(host)), device_(host_), size_(size) {
#ifdef RESTRIDE_HAS_CUDA
  if (!on_real_gpu || size == 0) return;
  check(cudaMalloc(reinterpret_cast<void**>(&device_), size));
  check(cudaMemcpy(device_, host_, size, cudaMemcpyHostToDevice));
  check(cudaStreamSynchronize(nullptr));  // the copy may return before it is complete
#endif
}

Mirror::~Mirror() {
#ifdef RESTRIDE_HAS_CUDA
  if (device_ != host_) cudaFree(device_);
#endif
}

void Mirror::download() const {
  if (device_ == host_ || size_ == 0) return;
#ifdef RESTRIDE_HAS_CUDA
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(host_, device_, size_, cudaMemcpyDeviceToHost));
#endif
}

}  // namespace restride::test
