#include "cpu/kernels/targets.h"

#include <hwy/detect_targets.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/lazy.h"

namespace restride::cpu {
namespace {

struct Target {
  std::string_view name;
  bool is_supported;
};

// Asks the processor for what each of Highway's targets is compiled with. Highway's own answer is in its
// shared library, which every wheel and every consumer would then need.
std::vector<Target> targets() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid(1, &eax, &ebx, &ecx, &edx);  // Clang's builtin does not know F16C
  const bool ssse3 = __builtin_cpu_supports("ssse3");
  const bool avx2 = ssse3 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") && (ecx & bit_F16C) != 0;
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd");
  const bool vbmi = avx512 && __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                    __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bitalg") &&
                    __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("gfni");
  return {{"avx512-vbmi", vbmi && (HWY_TARGETS & HWY_AVX3_DL) != 0},
          {"avx512", avx512 && (HWY_TARGETS & HWY_AVX3) != 0},
          {"avx2", avx2 && (HWY_TARGETS & HWY_AVX2) != 0},
          {"ssse3", ssse3 && (HWY_TARGETS & HWY_SSSE3) != 0}};
#else
  return {{"neon", true}};
#endif
}

std::vector<Kernels> install() {
  std::vector<Kernels> all;
  const std::vector<Target> candidates = targets();
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (!candidates[i].is_supported) continue;
    Kernels& kernels = all.emplace_back();
    kernels.name = candidates[i].name;
    for (const Installers& family :
         {kInstallRuns, kInstallShuffles, kInstallTiles, kInstallInterleaves, kInstallConverts})
      family[i](kernels);
  }
  return all;
}

}  // namespace

const std::vector<Kernels>& available_kernels() {
  static constinit Lazy<std::vector<Kernels>> all;
  return all.get(install);
}

}  // namespace restride::cpu
