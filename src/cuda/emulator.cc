#include "cuda/emulator.h"

#include <cmath>

#include "cuda/checked_machine.h"
#include "cuda/kernel/block.h"

namespace restride::cuda {
namespace {

constexpr std::align_val_t kAlignment{256};  // that of cudaMalloc

}  // namespace

float from_half(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t magnitude = bits & 0x7fffU;
  if (magnitude >= 0x7c00) return bits_as<float>(sign | magnitude << 13 | 0x7f800000);
  return bits_as<float>(sign | magnitude << 13) * 0x1p112F;
}

uint16_t to_half(float value) {
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  const float size = std::fabs(value);
  if (std::isnan(value)) return 0x7fff;
  if (size >= 65520) return sign | 0x7c00;
  if (size < 0x1p-14F) return sign | std::lrint(size * 0x1p24F);
  const uint32_t bits = bits_as<uint32_t>(size * 0x1p-112F);
  return sign | (bits + 0xfff + (bits >> 13 & 1)) >> 13;
}

uint16_t to_bfloat(float value) {
  const auto bits = bits_as<uint32_t>(value);
  return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

void* EmulatedGpu::upload(std::string_view bytes) {
  void* memory = operator new(bytes.size(), kAlignment);
  std::memcpy(memory, bytes.data(), bytes.size());
  const std::lock_guard lock(mutex_);
  upload_sizes_[reinterpret_cast<Address>(memory)] = bytes.size();
  return memory;
}

void EmulatedGpu::free_upload(void* memory) noexcept {
  const std::lock_guard lock(mutex_);
  upload_sizes_.erase(reinterpret_cast<Address>(memory));
  operator delete(memory, kAlignment);
}

size_t EmulatedGpu::uploads() const {
  const std::lock_guard lock(mutex_);
  return upload_sizes_.size();
}

void* EmulatedGpu::allocate(size_t size, CudaStream /*stream*/) { return operator new(size, kAlignment); }

void EmulatedGpu::free(void* memory, CudaStream /*stream*/) noexcept { operator delete(memory, kAlignment); }

void EmulatedGpu::launch(const Grid& grid, uint32_t blocks, std::span<const Address> addresses,
                         CudaStream /*stream*/) {
  if (blocks == 0 || blocks > INT32_MAX || addresses.size() > kMostAddresses)
    throw DeviceError(
        text("emulated kernel: cannot launch ", blocks, " blocks on ", addresses.size(), " addresses"));
  const auto tables = reinterpret_cast<Address>(grid.tables);
  size_t table_size = 0;  // any read of tables that were freed is past their end
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = upload_sizes_.find(tables); found != upload_sizes_.end())
      table_size = found->second;
  }
  CheckedMachine machine(tables, table_size, addresses);
  for (uint32_t block = blocks; block-- > 0;) {
    machine.start_block();
    run_block(machine, grid, block);
  }
}

}  // namespace restride::cuda
