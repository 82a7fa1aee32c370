#include "cuda/resident_tables.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace restride::cuda {

struct Upload {
  struct LastUse {
    uint64_t stream;
    Gpu::Event event;
  };

  void* memory = nullptr;
  std::vector<LastUse> uses;
  std::atomic<bool> ran_on_default_stream = false;
  bool has_unmarked_use = false;
  Upload* next = nullptr;
};

namespace {

void push(std::atomic<Upload*>& list, Upload* upload) noexcept {
  upload->next = list.load();
  while (!list.compare_exchange_weak(upload->next, upload)) {
  }
}

// Records an event after the work that is now queued on `stream`. Returns false if that fails.
bool mark(Gpu& gpu, Upload& upload, CudaStream stream) noexcept try {
  auto& uses = upload.uses;
  const uint64_t id = gpu.stream_id(stream);
  auto use = std::ranges::find(uses, id, &Upload::LastUse::stream);
  // Taking over a finished event keeps the list short where streams come and go.
  if (use == uses.end())
    use = std::ranges::find_if(uses, [&](const auto& other) { return gpu.has_happened(other.event); });
  if (use == uses.end()) use = uses.insert(use, {id, gpu.new_event()});
  use->stream = id;
  gpu.record(use->event, stream);
  return true;
} catch (const std::exception&) {
  return false;
}

void mark_on_default_stream(Gpu& gpu) noexcept {
  for (Upload* next = gpu.orphans.unmarked.exchange(nullptr); next != nullptr;) {
    Upload* upload = std::exchange(next, next->next);
    push(mark(gpu, *upload, {}) ? gpu.orphans.marked : gpu.orphans.unmarked, upload);
  }
}

void free_finished(Gpu& gpu) noexcept {
  const auto is_over = [&](const Upload::LastUse& use) { return gpu.has_happened(use.event); };
  for (Upload* next = gpu.orphans.marked.exchange(nullptr); next != nullptr;) {
    Upload* upload = std::exchange(next, next->next);
    if (upload->has_unmarked_use || !std::ranges::all_of(upload->uses, is_over)) {
      push(gpu.orphans.marked, upload);
      continue;
    }
    for (const Upload::LastUse& use : upload->uses) gpu.delete_event(use.event);
    gpu.free_upload(upload->memory);
    delete upload;
  }
}

}  // namespace

ResidentTables::ResidentTables(Gpu& gpu, std::string_view bytes)
    : gpu_(gpu), upload_(std::make_unique<Upload>()) {
  free_finished(gpu);
  upload_->memory = gpu.upload(bytes);
}

ResidentTables::~ResidentTables() {
  auto& list = upload_->ran_on_default_stream ? gpu_.orphans.unmarked : gpu_.orphans.marked;
  push(list, upload_.release());
}

const void* ResidentTables::address() const { return upload_->memory; }

void ResidentTables::note_use(CudaStream stream) noexcept {
  if (stream.handle == nullptr) {
    upload_->ran_on_default_stream.store(true, std::memory_order_relaxed);
    if (gpu_.orphans.unmarked.load() != nullptr) mark_on_default_stream(gpu_);
    return;
  }
  const std::lock_guard lock(mutex_);
  if (!mark(gpu_, *upload_, stream)) upload_->has_unmarked_use = true;
}

}  // namespace restride::cuda
