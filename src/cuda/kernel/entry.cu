// The only file that nvcc compiles.
#include "cuda/kernel/entry.h"

#include "cuda/kernel/block.h"

namespace restride::cuda {
namespace {

// As many as the shared memory of an A100 holds. That leaves each thread 64 registers.
constexpr int kBlocksPerMultiprocessor = 4;

template <size_t kBytes>
using Unit = std::conditional_t<
    kBytes == 16, uint4,
    std::conditional_t<
        kBytes == 8, uint2,
        std::conditional_t<kBytes == 4, uint32_t, std::conditional_t<kBytes == 2, uint16_t, uint8_t>>>>;

template <class T>
__device__ __forceinline__ T* in_device_memory(Address address) {
  return static_cast<T*>(__cvta_global_to_generic(address));
}

class GpuMachine {
 public:
  __device__ GpuMachine(Address tables, const Address* addresses, uint4* shared)
      : tables_(tables), addresses_(addresses), shared_(reinterpret_cast<char*>(shared)) {}

  template <class Work>
  __device__ __forceinline__ void for_each_thread(Work work) const {
    work(threadIdx.x);
  }
  __device__ void sync() const { __syncthreads(); }

  // No byte that a launch uses is written during it, so it may come through the read-only cache.
  template <class T>
  __device__ T load(Address address) const {
    return bits_as<T>(__ldg(in_device_memory<const Unit<sizeof(T)>>(address)));
  }
  template <class T>
  __device__ void store(Address address, const T& value) const {
    *in_device_memory<Unit<sizeof(T)>>(address) = bits_as<Unit<sizeof(T)>>(value);
  }

  // Ordinary loads, of which the compiler drops those whose fields go unused. A constant `ahead` becomes
  // part of the instruction.
  template <class T>
  __device__ T table(TableOffset offset, uint32_t index = 0, uint32_t ahead = 0) const {
    using Part = Unit<alignof(T)>;
    Part parts[sizeof(T) / sizeof(Part)];
    const T* item = in_device_memory<const T>(tables_ + offset) + index + ahead;
#pragma unroll
    for (size_t i = 0; i < sizeof(T) / sizeof(Part); ++i) parts[i] = reinterpret_cast<const Part*>(item)[i];
    return bits_as<T>(parts);
  }
  __device__ Address address(uint32_t slot) const { return addresses_[slot]; }

  template <class T>
  __device__ T shared(uint32_t offset) const {
    return bits_as<T>(*reinterpret_cast<const Unit<sizeof(T)>*>(shared_ + offset));
  }
  template <class T>
  __device__ void share(uint32_t offset, const T& value) const {
    *reinterpret_cast<Unit<sizeof(T)>*>(shared_ + offset) = bits_as<Unit<sizeof(T)>>(value);
  }

 private:
  Address tables_;
  const Address* addresses_;
  char* shared_;
};

}  // namespace

template <int kCapacity>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    move_tiles(const __grid_constant__ Arguments<kCapacity> arguments) {
  __shared__ uint4 shared[kSharedBytes / sizeof(uint4)];
  GpuMachine machine(arguments.grid.tables, arguments.addresses, shared);
  run_block(machine, arguments.grid, blockIdx.x);
}

const void* kernel_entry(int capacity) {
  return capacity == kFewAddresses ? reinterpret_cast<const void*>(move_tiles<kFewAddresses>)
                                   : reinterpret_cast<const void*>(move_tiles<kMostAddresses>);
}

}  // namespace restride::cuda
