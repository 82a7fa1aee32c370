#pragma once

#include <string_view>
#include <vector>

#include "restride/export.h"

namespace restride {

/// The instruction sets that this build can use on this machine, best first: some of "avx512-vbmi",
/// "avx512", "avx2" and "ssse3", or "neon".
RESTRIDE_API std::vector<std::string_view> available_simd();

/// The instruction set of new plans. At first this is `RESTRIDE_SIMD`, or else the best one.
RESTRIDE_API std::string_view simd();
RESTRIDE_API void set_simd(std::string_view name);

}  // namespace restride
