#include "cuda/resident_tables.h"

#include <algorithm>
#include <utility>

namespace restride::cuda {

ResidentTables::ResidentTables(Gpu& gpu, std::string_view bytes) : held_(std::make_unique<Held>(Held{&gpu})) {
  free_finished(gpu);
  held_->memory = gpu.upload(bytes);
}

ResidentTables::~ResidentTables() { retire(held_.release()); }

void ResidentTables::note_use(CudaStream stream) {
  Gpu& gpu = *held_->gpu;
  const uint64_t id = gpu.stream_id(stream);
  const std::lock_guard lock(mutex_);
  std::vector<LastUse>& uses = held_->uses;
  auto use = std::ranges::find(uses, id, &LastUse::stream);
  // Taking over a finished event keeps the list short where streams come and go.
  if (use == uses.end())
    use = std::ranges::find_if(uses, [&](const LastUse& other) { return gpu.has_happened(other.event); });
  if (use == uses.end()) use = uses.insert(use, {id, gpu.new_event()});
  use->stream = id;
  gpu.record(use->event, stream);
}

void ResidentTables::retire(Held* held) noexcept {
  held->next_retired = retired_.load();
  while (!retired_.compare_exchange_weak(held->next_retired, held)) {
  }
}

void ResidentTables::free_finished(Gpu& gpu) noexcept {
  const auto is_over = [&](const LastUse& use) { return gpu.has_happened(use.event); };
  for (Held* next = retired_.exchange(nullptr); next != nullptr;) {
    Held* held = std::exchange(next, next->next_retired);
    if (held->gpu != &gpu || !std::ranges::all_of(held->uses, is_over)) {
      retire(held);
      continue;
    }
    for (const LastUse& use : held->uses) gpu.delete_event(use.event);
    gpu.free_upload(held->memory);
    delete held;
  }
}

}  // namespace restride::cuda
