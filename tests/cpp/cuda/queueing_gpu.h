#pragma once

#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "cuda/emulator.h"
#include "restride/error.h"

namespace restride::test {

/// An emulated GPU that, like a real one, does its work later: when a test drains a stream or replays a
/// graph.
class QueueingGpu final : public cuda::EmulatedGpu, public cuda::Driver {
 public:
  struct Graph {
    std::vector<std::function<void()>> work;
    std::vector<std::shared_ptr<const void>> owned;

    void replay() const {
      for (const auto& step : work) step();
    }
  };

  void drain(CudaStream stream) { std::exchange(queues_[stream.handle], {}).replay(); }
  Graph capture(CudaStream stream, const std::function<void()>& calls) {
    captures_[stream.handle];
    calls();
    return std::move(captures_.extract(stream.handle).mapped());
  }

  int device_count() override { return 1; }
  Gpu& open(int /*index*/) override { return *this; }

  void* enter() override {
    ++scopes;
    return nullptr;
  }
  void leave(void* /*previous*/) noexcept override { --scopes; }

  void* allocate(size_t size, CudaStream stream) override {
    return *scratch.insert(EmulatedGpu::allocate(size, stream)).first;
  }
  void free(void* memory, CudaStream stream) noexcept override {
    const std::shared_ptr<void> last_owner(memory, [this, stream](void* unused) {
      scratch.erase(unused);
      EmulatedGpu::free(unused, stream);
    });
    queue(stream).owned.push_back(last_owner);
  }

  void launch(const cuda::Grid& grid, uint32_t blocks, std::span<const cuda::Address> addresses,
              CudaStream stream) override {
    if (scopes == 0 || launches_until_failure-- == 0) throw DeviceError("the launch failed");
    queue(stream).work.emplace_back(
        [this, grid, blocks, stream, kept = std::vector(addresses.begin(), addresses.end())] {
          EmulatedGpu::launch(grid, blocks, kept, stream);
        });
  }

  bool share_with_capture(CudaStream stream, const std::shared_ptr<const void>& owned) override {
    if (captures_.contains(stream.handle)) queue(stream).owned.push_back(owned);
    return captures_.contains(stream.handle);
  }

  // An event counts its records that are still queued.
  Event new_event() override {
    ++events;
    return new int(0);
  }
  void record(Event event, CudaStream stream) override {
    if (captures_.contains(stream.handle)) throw DeviceError("an event was recorded in a capture");
    if (std::exchange(fails_next_record, false)) throw DeviceError("recording failed");
    ++*static_cast<int*>(event);
    queue(stream).work.emplace_back([event] { --*static_cast<int*>(event); });
  }
  bool has_happened(Event event) noexcept override { return *static_cast<int*>(event) == 0; }
  void delete_event(Event event) noexcept override {
    --events;
    delete static_cast<int*>(event);
  }

  int scopes = 0;
  int events = 0;
  int launches_until_failure = -1;
  bool fails_next_record = false;
  std::set<void*> scratch;

 private:
  Graph& queue(CudaStream stream) {
    return (captures_.contains(stream.handle) ? captures_ : queues_)[stream.handle];
  }

  std::map<void*, Graph> queues_;
  std::map<void*, Graph> captures_;
};

}  // namespace restride::test
