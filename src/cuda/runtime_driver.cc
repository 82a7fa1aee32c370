// The only file that calls CUDA.
#include "base/lazy.h"
#include "cuda/gpu.h"
#include "tensor/fail.h"

#ifdef RESTRIDE_HAS_CUDA
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <map>
#include <mutex>

#include "cuda/kernel/entry.h"
#endif

namespace restride {
namespace cuda {
namespace {

#ifdef RESTRIDE_HAS_CUDA

// An application may share this runtime, and should not find these errors as its last.
bool succeeded(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

// To CUDA, null is each thread's own stream if a parent project defines CUDA_API_PER_THREAD_DEFAULT_STREAM.
cudaStream_t native(CudaStream stream) {
  return stream.handle == nullptr ? cudaStreamLegacy : static_cast<cudaStream_t>(stream.handle);
}

// While any stream is being captured, CUDA refuses calls that might wait for it, even in other threads. None
// of the calls in these scopes does.
class BesideCaptures {
 public:
  BesideCaptures() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;
  ~BesideCaptures() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// Devices are switched through the driver. Switching back with `cudaSetDevice` would create a context, of
// some hundred megabytes, on GPU 0 in a process that never uses it.
template <class Function>
Function* driver_function(const char* name) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw DeviceError(text("cuda: the CUDA driver, libcuda.so.1, has no ", name));
  return reinterpret_cast<Function*>(function);
}

class RuntimeGpu final : public Gpu {
 public:
  explicit RuntimeGpu(int index) : device_(Device::cuda(index)) {
    check_card();
    CUdevice handle = 0;
    check(driver_function<decltype(cuDeviceGet)>("cuDeviceGet")(&handle, index), "finding the device");
    check(driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&context_, handle),
          "creating a context");
    const GpuScope scope(*this);
    const BesideCaptures allowed;
    // Loading a kernel can wait for the device, so it is not left to the first launch.
    for (const int capacity : {kFewAddresses, kMostAddresses}) {
      cudaFuncAttributes attributes;
      check(cudaFuncGetAttributes(&attributes, kernel_entry(capacity)), "loading the kernels");
    }
    // With a stream and a pool of their own, uploads never queue behind the caller's work.
    check(cudaStreamCreateWithFlags(&upload_stream_, cudaStreamNonBlocking), "creating a stream");
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = index;
    check(cudaMemPoolCreate(&upload_pool_, &properties), "creating a memory pool");
  }

  void* enter() override {
    CUcontext previous = nullptr;
    check(get_context_(&previous), "reading the current device");
    if (previous != context_) check(set_context_(context_), "switching devices");
    return previous;
  }
  void leave(void* previous) noexcept override {
    if (previous != context_) set_context_(static_cast<CUcontext>(previous));
  }

  void* upload(std::string_view bytes) override {
    const BesideCaptures allowed;
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, bytes.size(), upload_pool_, upload_stream_),
          "allocating a plan's tables");
    cudaError_t status =
        cudaMemcpyAsync(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, upload_stream_);
    if (status == cudaSuccess) status = cudaStreamSynchronize(upload_stream_);
    if (status != cudaSuccess) free_upload(memory);
    check(status, "uploading a plan's tables");
    return memory;
  }
  void free_upload(void* memory) noexcept override { free(memory, {upload_stream_}); }

  void* allocate(size_t size, CudaStream stream) override {
    const BesideCaptures allowed;
    void* memory = nullptr;
    const cudaError_t status = cudaMallocAsync(&memory, size, native(stream));
    if (status != cudaSuccess) check(status, text("allocating ", size, " bytes of scratch"));
    return memory;
  }
  void free(void* memory, CudaStream stream) noexcept override {
    const BesideCaptures allowed;
    succeeded(cudaFreeAsync(memory, native(stream)));
  }

  void launch(const Grid& grid, uint32_t blocks, std::span<const Address> addresses,
              CudaStream stream) override {
    if (addresses.size() <= kFewAddresses) return launch_with<kFewAddresses>(grid, blocks, addresses, stream);
    launch_with<kMostAddresses>(grid, blocks, addresses, stream);
  }

  bool share_with_capture(CudaStream stream, const std::shared_ptr<const void>& owned) override {
    using Share = std::shared_ptr<const void>;
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    check(cudaStreamGetCaptureInfo(native(stream), &status, nullptr, &graph), "querying the stream");
    if (status != cudaStreamCaptureStatusActive) return false;

    auto share = std::make_unique<Share>(owned);
    const cudaHostFn_t drop = [](void* held) { delete static_cast<Share*>(held); };
    cudaUserObject_t object = nullptr;
    check(cudaUserObjectCreate(&object, share.get(), drop, 1, cudaUserObjectNoDestructorSync),
          "capturing a plan");
    std::ignore = share.release();
    const cudaError_t retained = cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
    if (retained != cudaSuccess) cudaUserObjectRelease(object);
    check(retained, "capturing a plan");
    return true;
  }

  uint64_t stream_id(CudaStream stream) override {
    unsigned long long id = 0;
    check(cudaStreamGetId(native(stream), &id), "querying the stream");
    return id;
  }
  Event new_event() override { return create_event(0); }
  void record(Event event, CudaStream stream) override {
    check(cudaEventRecord(static_cast<cudaEvent_t>(event), native(stream)), "recording an event");
  }
  bool has_happened(Event event) noexcept override {
    const BesideCaptures allowed;
    return succeeded(cudaEventQuery(static_cast<cudaEvent_t>(event)));
  }
  void delete_event(Event event) noexcept override {
    succeeded(cudaEventDestroy(static_cast<cudaEvent_t>(event)));
  }

  void order(CudaStream earlier, CudaStream later) override {
    check(cudaStreamWaitEvent(native(later), mark(earlier, 0).get()), "ordering two streams");
  }
  void wait_for(CudaStream stream) override {
    const BesideCaptures allowed;
    check(cudaEventSynchronize(mark(stream, cudaEventBlockingSync).get()), "waiting for a stream");
  }

 private:
  using OwnedEvent = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

  OwnedEvent mark(CudaStream stream, unsigned flags) {
    OwnedEvent event(create_event(flags), cudaEventDestroy);
    record(event.get(), stream);
    return event;
  }
  cudaEvent_t create_event(unsigned flags) const {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, flags | cudaEventDisableTiming), "creating an event");
    return event;
  }

  void check(cudaError_t status, std::string_view doing) const {
    if (succeeded(status)) return;
    throw DeviceError(text(device_.name(), ": ", doing, " failed: ", cudaGetErrorString(status), " (",
                           cudaGetErrorName(status), ")"));
  }
  // The runtime has taken over the driver's numbers.
  void check(CUresult status, std::string_view doing) const {
    check(static_cast<cudaError_t>(status), doing);
  }

  void check_card() const {
    cudaDeviceProp card;
    check(cudaGetDeviceProperties(&card, device_.index()), "querying the device");
    if (card.major >= 8) return;
    throw DeviceError(text("cuda: ", device_.name(), ", ", card.name, ", has compute capability ", card.major,
                           '.', card.minor, ", but the kernels need 8.0 or later"));
  }

  template <int kCapacity>
  void launch_with(const Grid& grid, uint32_t blocks, std::span<const Address> addresses,
                   CudaStream stream) const {
    Arguments<kCapacity> arguments;
    arguments.grid = grid;
    std::ranges::copy(addresses, arguments.addresses);
    void* pointers[] = {&arguments};
    check(
        cudaLaunchKernel(kernel_entry(kCapacity), dim3(blocks), dim3(kThreads), pointers, 0, native(stream)),
        "launching a kernel");
  }

  decltype(cuCtxGetCurrent)* get_context_ = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxSetCurrent)* set_context_ = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  Device device_;
  CUcontext context_ = nullptr;
  cudaStream_t upload_stream_ = nullptr;
  cudaMemPool_t upload_pool_ = nullptr;
};

class RuntimeDriver final : public Driver {
 public:
  int device_count() override {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (succeeded(status) || status == cudaErrorNoDevice) return count;
    int version = 0;
    cudaDriverGetVersion(&version);
    if (version == 0) throw DeviceError("cuda: the tensors are on a GPU, but no CUDA driver is installed");
    if (status == cudaErrorInsufficientDriver) {
      throw DeviceError(text("cuda: the driver supports CUDA ", version / 1000, '.', version % 1000 / 10,
                             ", but restride was built with CUDA ", CUDART_VERSION / 1000,
                             "; update the driver, or build with an older toolkit"));
    }
    throw DeviceError(text("cuda: the runtime failed to start: ", cudaGetErrorString(status), " (",
                           cudaGetErrorName(status),
                           "); a process that has used CUDA cannot use it in a forked child"));
  }

  Gpu& open(int index) override {
    const std::lock_guard lock(mutex_);
    return gpus_.try_emplace(index, index).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<int, RuntimeGpu> gpus_;
};

constexpr bool kIsBuilt = true;

#else

class RuntimeDriver final : public Driver {
 public:
  int device_count() override { refuse(); }
  Gpu& open(int /*index*/) override { refuse(); }

 private:
  [[noreturn]] static void refuse() {
    throw DeviceError(
        "cuda: the tensors are on a GPU, but restride was built without its CUDA back end; build it again "
        "with nvcc on the PATH");
  }
};

constexpr bool kIsBuilt = false;

#endif

}  // namespace

Driver& runtime_driver() {
  static constinit Lazy<RuntimeDriver> driver;
  return driver.get();
}

}  // namespace cuda

bool cuda_built() { return cuda::kIsBuilt; }

}  // namespace restride
