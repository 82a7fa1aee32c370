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

// A cast address would get a slower, generic store, and nvcc 13.0 can hang on `__cvta_global_to_generic`.
__device__ void store_global(Address to, uint8_t x) {
  asm volatile("st.global.u8 [%0], %1;" ::"l"(to), "r"(+x));
}
__device__ void store_global(Address to, uint16_t x) {
  asm volatile("st.global.u16 [%0], %1;" ::"l"(to), "h"(x));
}
__device__ void store_global(Address to, uint32_t x) {
  asm volatile("st.global.u32 [%0], %1;" ::"l"(to), "r"(x));
}
__device__ void store_global(Address to, uint2 x) {
  asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(to), "r"(x.x), "r"(x.y));
}
__device__ void store_global(Address to, uint4 x) {
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w));
}

class GpuMachine {
 public:
  __device__ GpuMachine(const void* tables, const Address* addresses, uint4* shared)
      : tables_(static_cast<const char*>(tables)),
        addresses_(addresses),
        shared_(reinterpret_cast<char*>(shared)) {}

  template <class Work>
  __device__ __forceinline__ void for_each_thread(Work work) const {
    work(threadIdx.x);
  }
  __device__ void sync() const { __syncthreads(); }
  template <class Work>
  __device__ __forceinline__ bool sync_any(Work work) const {
    return __syncthreads_or(work(threadIdx.x)) != 0;
  }

  // No byte that a launch uses is written during it, so it may come through the read-only cache.
  template <class T>
  __device__ T load(Address address) const {
    return bits_as<T>(__ldg(reinterpret_cast<const Unit<sizeof(T)>*>(address)));
  }
  template <class T>
  __device__ void store(Address address, const T& value) const {
    store_global(address, bits_as<Unit<sizeof(T)>>(value));
  }

  // The compiler drops the loads of fields that go unused.
  template <class T>
  __device__ T table(TableOffset offset, uint32_t index = 0) const {
    return reinterpret_cast<const T*>(tables_ + offset)[index];
  }
  __device__ Address address(uint32_t slot) const { return addresses_[slot]; }

  template <class T>
  __device__ T shared(uint32_t offset) const {
    return *reinterpret_cast<const T*>(shared_ + offset);
  }
  template <class T>
  __device__ void share(uint32_t offset, const T& value) const {
    *reinterpret_cast<T*>(shared_ + offset) = value;
  }

 private:
  const char* tables_;
  const Address* addresses_;
  char* shared_;
};

}  // namespace

template <int kCapacity>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    move_tiles(const __grid_constant__ Arguments<kCapacity> arguments) {
  __shared__ uint4 shared[kSharedBytes / kWord];
  GpuMachine machine(arguments.grid.tables, arguments.addresses, shared);
  run_block(machine, arguments.grid, blockIdx.x);
}

const void* kernel_entry(int capacity) {
  return capacity == kFewAddresses ? reinterpret_cast<const void*>(move_tiles<kFewAddresses>)
                                   : reinterpret_cast<const void*>(move_tiles<kMostAddresses>);
}

}  // namespace restride::cuda
