// Which of Highway's targets are built. Include this before any Highway header.
#pragma once

#if defined(__x86_64__)
// The others add compile time but no instruction that these kernels use.
#define HWY_WANT_SSSE3 1
#define HWY_WANT_AVX3_DL 1
#define HWY_DISABLED_TARGETS (~(HWY_SSSE3 | HWY_AVX2 | HWY_AVX3 | HWY_AVX3_DL))
#define RESTRIDE_PER_TARGET(function)                                                  \
  {HWY_CHOOSE_AVX3_DL(function), HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), \
   HWY_CHOOSE_SSSE3(function)}
#elif defined(__aarch64__)
#define HWY_COMPILE_ONLY_STATIC 1
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define RESTRIDE_PER_TARGET(function) {&HWY_STATIC_DISPATCH(function)}
#else
#error "restride has kernels for x86-64 and AArch64, and does not fall back to scalar code"
#endif

/// For loops over arrays of vectors, which stay in registers only if every index is a constant.
#define RESTRIDE_UNROLL _Pragma("GCC unroll 32")

#include <array>

#include "cpu/kernels/kernels.h"

namespace restride::cpu {

/// Each kernel file fills in its part of `Kernels`, with one function for each target, best first.
using Installers = std::array<void (*)(Kernels&), 4>;
extern const Installers kInstallRuns, kInstallShuffles, kInstallTiles, kInstallInterleaves, kInstallConverts;

}  // namespace restride::cpu
