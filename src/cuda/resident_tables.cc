#include "cuda/resident_tables.h"

#include <algorithm>
#include <utility>

namespace restride::cuda {

ResidentTables::ResidentTables(Gpu& gpu, std::string_view bytes) : held_(new Held{&gpu}) {
  free_finished(gpu);
  held_->memory = gpu.upload(bytes);
}

ResidentTables::~ResidentTables() {
  List& list = held_->ran_on_default_stream ? unmarked_ : retired_;
  push(list, held_.release());
}

void ResidentTables::note_use(CudaStream stream) {
  if (stream.handle == nullptr) {
    held_->ran_on_default_stream.store(true, std::memory_order_relaxed);
    if (unmarked_.load() != nullptr) mark_unmarked(*held_->gpu);
    return;
  }
  const std::lock_guard lock(mutex_);
  held_->mark(stream);
}

void ResidentTables::Held::mark(CudaStream stream) {
  const uint64_t id = gpu->stream_id(stream);
  auto use = std::ranges::find(uses, id, &LastUse::stream);
  // Taking over a finished event keeps the list short where streams come and go.
  if (use == uses.end())
    use = std::ranges::find_if(uses, [&](const LastUse& other) { return gpu->has_happened(other.event); });
  if (use == uses.end()) use = uses.insert(use, {id, gpu->new_event()});
  use->stream = id;
  gpu->record(use->event, stream);
}

void ResidentTables::push(List& list, Held* held) noexcept {
  held->next = list.load();
  while (!list.compare_exchange_weak(held->next, held)) {
  }
}

void ResidentTables::mark_unmarked(Gpu& gpu) {
  Held* next = unmarked_.exchange(nullptr);
  try {
    while (next != nullptr) {
      const bool is_here = next->gpu == &gpu;
      if (is_here) next->mark({});
      push(is_here ? retired_ : unmarked_, std::exchange(next, next->next));
    }
  } catch (...) {
    while (next != nullptr) push(unmarked_, std::exchange(next, next->next));
    throw;
  }
}

void ResidentTables::free_finished(Gpu& gpu) noexcept {
  const auto is_over = [&](const LastUse& use) { return gpu.has_happened(use.event); };
  for (Held* next = retired_.exchange(nullptr); next != nullptr;) {
    Held* held = std::exchange(next, next->next);
    if (held->gpu != &gpu || !std::ranges::all_of(held->uses, is_over)) {
      push(retired_, held);
      continue;
    }
    for (const LastUse& use : held->uses) gpu.delete_event(use.event);
    gpu.free_upload(held->memory);
    delete held;
  }
}

}  // namespace restride::cuda
