#include "cuda/gpu.h"

#include <atomic>
#include <cstdlib>

#include "base/lazy.h"
#include "cuda/emulator.h"
#include "restride/streams.h"
#include "tensor/fail.h"

namespace restride {
namespace cuda {
namespace {

std::atomic<Driver*> chosen_driver = nullptr;

}  // namespace

Driver& current_driver() {
  if (Driver* driver = chosen_driver.load()) return *driver;
  const char* emulate = std::getenv("RESTRIDE_CUDA_EMULATE");
  if (emulate == nullptr || std::string_view(emulate) != "1") return runtime_driver();
  static constinit Lazy<EmulatedDriver> emulator;
  return emulator.get();
}

void set_driver(Driver* driver) { chosen_driver = driver; }

Gpu& open_gpu(Device device) {
  if (!device.is_cuda()) fail("device", "only a GPU has streams, not the CPU");
  Driver& driver = current_driver();
  const int count = driver.device_count();
  if (device.index() >= count)
    throw DeviceError(
        text("cuda: there is no ", device.name(), "; CUDA sees ", counted(count, "GPU", "GPUs")));
  return driver.open(device.index());
}

}  // namespace cuda

Device Device::cuda(int index) {
  if (index < 0) fail("device", "the index of a GPU cannot be negative, but is ", index);
  Device device;
  device.index_ = index;
  return device;
}

std::string Device::name() const { return is_cuda() ? text("cuda:", index_) : "cpu"; }

void order_streams(Device device, CudaStream earlier, CudaStream later) {
  cuda::Gpu& gpu = cuda::open_gpu(device);
  const cuda::GpuScope scope(gpu);
  gpu.order(earlier, later);
}

void wait_for_stream(Device device, CudaStream stream) {
  cuda::Gpu& gpu = cuda::open_gpu(device);
  const cuda::GpuScope scope(gpu);
  gpu.wait_for(stream);
}

int cuda_device_count() {
  try {
    return cuda::current_driver().device_count();
  } catch (const DeviceError&) {
    return 0;
  }
}

}  // namespace restride
