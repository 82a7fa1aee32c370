#include "cpu/kernels/targets.h"

#include <hwy/targets.h>

#include "cpu/lazy.h"

namespace restride::cpu {
namespace {

struct Target {
  std::string_view name;
  bool is_supported;
};

std::vector<Target> targets() {
#if defined(__x86_64__)
  const int64_t supported = hwy::SupportedTargets() & HWY_TARGETS;
  return {{"avx512-vbmi", (supported & HWY_AVX3_DL) != 0},
          {"avx512", (supported & HWY_AVX3) != 0},
          {"avx2", (supported & HWY_AVX2) != 0},
          {"ssse3", (supported & HWY_SSSE3) != 0}};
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
    for (const Installers& family : {kInstallRuns, kInstallShuffles, kInstallTiles, kInstallConverts})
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
