// The headers in this folder are the kernel. nvcc compiles them for the GPU and the C++ compiler for the
// emulator, each against its own `Machine`:
//
//   for_each_thread(f), sync()             run `f(thread)` in all threads of the block; the barrier
//   sync_any(f)                            both, and whether `f` returned true in any thread
//   load<T>(address), store(address, x)    tensors
//   table<T>(offset, i), address(slot)     the plan's tables; the run's addresses
//   shared<T>(offset), share(offset, x)    shared memory
//
// Every access is aligned to its type. This file holds the only other code that differs between the two.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define RESTRIDE_KERNEL __host__ __device__ __forceinline__
#else
#define RESTRIDE_KERNEL inline
#endif

#ifdef __CUDA_ARCH__
#define RESTRIDE_UNROLL _Pragma("unroll")
#define RESTRIDE_KEEP_LOOP _Pragma("unroll 1")
#else
#define RESTRIDE_UNROLL
#define RESTRIDE_KEEP_LOOP
#endif

namespace restride::cuda {

template <class To, class From>
RESTRIDE_KERNEL To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

template <class T>
RESTRIDE_KERNEL T smaller(T a, T b) {
  return b < a ? b : a;
}

#ifdef __CUDA_ARCH__

RESTRIDE_KERNEL uint32_t multiply_high(uint32_t a, uint32_t b) { return __umulhi(a, b); }
RESTRIDE_KERNEL uint64_t multiply_high(uint64_t a, uint64_t b) { return __umul64hi(a, b); }
RESTRIDE_KERNEL int bit_width(uint32_t x) { return 32 - __clz(x); }
RESTRIDE_KERNEL int bit_width(uint64_t x) { return 64 - __clzll(x); }
RESTRIDE_KERNEL uint32_t funnel(uint32_t low, uint32_t high, uint32_t bits) {
  return __funnelshift_r(low, high, bits);
}
RESTRIDE_KERNEL uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t picks) {
  return __byte_perm(low, high, picks);
}

RESTRIDE_KERNEL float from_half(uint16_t bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
RESTRIDE_KERNEL uint16_t to_half(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
RESTRIDE_KERNEL uint16_t to_bfloat(float value) {
  uint16_t bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

#else

inline uint32_t multiply_high(uint32_t a, uint32_t b) { return uint64_t{a} * b >> 32; }
inline uint64_t multiply_high(uint64_t a, uint64_t b) {
  return __extension__ static_cast<unsigned __int128>(a) * b >> 64;
}
inline int bit_width(uint64_t x) { return x == 0 ? 0 : 64 - __builtin_clzll(x); }
inline int bit_width(uint32_t x) { return bit_width(uint64_t{x}); }
/// The low half of `high:low`, shifted right by `bits % 32`.
inline uint32_t funnel(uint32_t low, uint32_t high, uint32_t bits) {
  return (uint64_t{high} << 32 | low) >> bits % 32;
}
/// Each hexadecimal digit of `picks` names one of the eight bytes of `high:low`.
inline uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t picks) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i)
    result |= ((uint64_t{high} << 32 | low) >> (picks >> 4 * i & 7) * 8 & 0xff) << 8 * i;
  return result;
}

// One instruction each on a GPU, which rounds to nearest even.
float from_half(uint16_t bits);
uint16_t to_half(float value);
uint16_t to_bfloat(float value);

#endif

}  // namespace restride::cuda
