#include "device_memory.h"

#include "cuda/emulator.h"

#ifdef RESTRIDE_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace restride::test {
namespace {

cuda::EmulatedGpu& emulator() { return dynamic_cast<cuda::EmulatedGpu&>(cuda::open_gpu(Device::cuda())); }

#ifdef RESTRIDE_HAS_CUDA
// The distance from the alignment of cudaMalloc.
size_t lead_of(const void* address) { return reinterpret_cast<uintptr_t>(address) % 256; }

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}
#endif

}  // namespace

Mirror::Mirror(void* host, size_t size) : host_(static_cast<uint8_t*>(host)), device_(host_), size_(size) {
  if (!on_real_gpu) emulator().declare_tensor(host_, size_);
#ifdef RESTRIDE_HAS_CUDA
  if (!on_real_gpu || size == 0) return;
  const size_t lead = lead_of(host_);
  check(cudaMalloc(reinterpret_cast<void**>(&device_), lead + size));
  device_ += lead;
  check(cudaMemcpy(device_, host_, size, cudaMemcpyHostToDevice));
  check(cudaMemset(device_ - lead, Image::kPoison, lead));
  check(cudaStreamSynchronize(nullptr));  // the copy may return before it is complete
#endif
}

Mirror::~Mirror() {
  if (!on_real_gpu) emulator().forget_tensor(host_);
#ifdef RESTRIDE_HAS_CUDA
  if (device_ != host_) cudaFree(device_ - lead_of(host_));
#endif
}

void Mirror::download() const {
  if (device_ == host_) return;
#ifdef RESTRIDE_HAS_CUDA
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(host_, device_, size_, cudaMemcpyDeviceToHost));
  Bytes lead(lead_of(host_));
  check(cudaMemcpy(lead.data(), device_ - lead.size(), lead.size(), cudaMemcpyDeviceToHost));
  if (lead != Bytes(lead.size(), Image::kPoison))
    throw std::runtime_error("a byte below a tensor was written");
#endif
}

}  // namespace restride::test
