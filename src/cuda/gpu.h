// All that the back end asks of CUDA. The runtime provides it, or the emulator.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string_view>

#include "cuda/kernel/tables.h"
#include "restride/device.h"

namespace restride::cuda {

struct Upload;

/// No call waits for a caller's stream, and each is allowed while any stream is being captured. Those that
/// can fail throw `DeviceError`.
class Gpu {
 public:
  using Event = void*;

  virtual ~Gpu() = default;

  /// Makes this the thread's device, as all other calls need. `leave` takes the result, and undoes that.
  virtual void* enter() = 0;
  virtual void leave(void* previous) noexcept = 0;

  /// Copies bytes to new device memory, where any stream can read them once this returns.
  virtual void* upload(std::string_view bytes) = 0;
  /// No queued work may use the memory any more.
  virtual void free_upload(void* memory) noexcept = 0;

  /// Memory for the work that is queued on `stream` between these two calls.
  virtual void* allocate(size_t size, CudaStream stream) = 0;
  virtual void free(void* memory, CudaStream stream) noexcept = 0;

  virtual void launch(const Grid& grid, uint32_t blocks, std::span<const Address> addresses,
                      CudaStream stream) = 0;

  /// If `stream` is being captured, makes its graph, and all that is made from that, share `owned`.
  virtual bool share_with_capture(CudaStream stream, const std::shared_ptr<const void>& owned) = 0;

  /// Unlike its handle, this is never reused, and tells the per-thread default streams apart.
  virtual uint64_t stream_id(CudaStream stream) = 0;
  virtual Event new_event() = 0;
  virtual void record(Event event, CudaStream stream) = 0;
  virtual bool has_happened(Event event) noexcept = 0;
  virtual void delete_event(Event event) noexcept = 0;

  /// As in restride/streams.h. The second is the one call that does wait.
  virtual void order(CudaStream earlier, CudaStream later) = 0;
  virtual void wait_for(CudaStream stream) = 0;

  /// The lists in which `ResidentTables` leave their memory, which queued work may still read: without the
  /// default stream's event yet, and with all events.
  struct {
    std::atomic<Upload*> unmarked = nullptr;
    std::atomic<Upload*> marked = nullptr;
  } orphans;
};

class Driver {
 public:
  virtual ~Driver() = default;
  /// Throws `DeviceError` if CUDA cannot be used at all.
  virtual int device_count() = 0;
  /// For an index below the count. The result lasts as long as the driver.
  virtual Gpu& open(int index) = 0;
};

/// The CUDA runtime, or in a build without it a driver that says so.
Driver& runtime_driver();

/// The driver of plans made from now on: by default the runtime, or the emulator if RESTRIDE_CUDA_EMULATE
/// is 1.
Driver& current_driver();
/// For tests. Null restores the default.
void set_driver(Driver* driver);

Gpu& open_gpu(Device device);

class GpuScope {
 public:
  explicit GpuScope(Gpu& gpu) : gpu_(gpu), previous_(gpu.enter()) {}
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope() { gpu_.leave(previous_); }

 private:
  Gpu& gpu_;
  void* previous_;
};

}  // namespace restride::cuda
