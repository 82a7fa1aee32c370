#include "cuda/emulator.h"

#include "cuda/kernel/block.h"

namespace restride::cuda {
namespace {

constexpr std::align_val_t kAlignment{256};  // that of cudaMalloc

}  // namespace

void EmulatedGpu::run_source(CheckedMachine& machine, const Grid& grid, uint32_t block) {
  run_block(machine, grid, block);
}

void* EmulatedGpu::upload(std::string_view bytes) {
  void* memory = new_memory(bytes.size(), uploads_);
  std::memcpy(memory, bytes.data(), bytes.size());
  return memory;
}

void EmulatedGpu::free_upload(void* memory) noexcept { delete_memory(memory, uploads_); }

void* EmulatedGpu::allocate(size_t size, CudaStream /*stream*/) { return new_memory(size, scratch_); }

void EmulatedGpu::free(void* memory, CudaStream /*stream*/) noexcept { delete_memory(memory, scratch_); }

void EmulatedGpu::launch(const Grid& grid, uint32_t blocks, std::span<const Address> addresses,
                         CudaStream /*stream*/) {
  if (blocks == 0 || blocks > INT32_MAX || addresses.size() > kMostAddresses)
    throw DeviceError(
        text("emulated kernel: cannot launch ", blocks, " blocks on ", addresses.size(), " addresses"));
  const Allocation tables = upload_at(grid.tables);
  const std::vector<Allocation> memory = memory_beside(tables);
  CheckedMachine machine(tables, addresses, memory);
  const auto run_blocks = [&] {
    for (uint32_t block = blocks; block-- > 0;) {
      machine.start_block();
      kernel_(machine, grid, block);
    }
  };
  run_blocks();
  machine.start_replay();
  run_blocks();
}

void EmulatedGpu::declare_tensor(const void* memory, size_t size) {
  const std::lock_guard lock(mutex_);
  tensors_[reinterpret_cast<Address>(memory)] = size;
}

void EmulatedGpu::forget_tensor(const void* memory) noexcept {
  const std::lock_guard lock(mutex_);
  tensors_.erase(reinterpret_cast<Address>(memory));
}

size_t EmulatedGpu::uploads() const {
  const std::lock_guard lock(mutex_);
  return uploads_.size();
}

void* EmulatedGpu::new_memory(size_t size, Sizes& sizes) {
  const auto free = [](void* unused) { operator delete(unused, kAlignment); };
  std::unique_ptr<void, decltype(free)> memory(operator new(size, kAlignment), free);
  const std::lock_guard lock(mutex_);
  sizes[reinterpret_cast<Address>(memory.get())] = size;
  return memory.release();
}

void EmulatedGpu::delete_memory(void* memory, Sizes& sizes) noexcept {
  const std::lock_guard lock(mutex_);
  sizes.erase(reinterpret_cast<Address>(memory));
  operator delete(memory, kAlignment);
}

Allocation EmulatedGpu::upload_at(const void* memory) const {
  const std::lock_guard lock(mutex_);
  const auto found = uploads_.find(reinterpret_cast<Address>(memory));
  if (found == uploads_.end()) throw DeviceError("emulated kernel: its tables have been freed");
  return {found->first, found->first + found->second};
}

std::vector<Allocation> EmulatedGpu::memory_beside(Allocation tables) const {
  const std::lock_guard lock(mutex_);
  if (tensors_.empty()) return {{0, ~Address{0}}};
  std::vector<Allocation> memory = {tables};
  for (const Sizes* sizes : {&scratch_, &tensors_}) {
    for (const auto& [begin, size] : *sizes) memory.push_back({begin, begin + size});
  }
  std::ranges::sort(memory, {}, &Allocation::begin);
  return memory;
}

}  // namespace restride::cuda
