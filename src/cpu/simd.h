#pragma once

#include "cpu/kernels/kernels.h"

namespace restride::cpu {

/// The kernels of `restride::simd()`.
const Kernels& current_kernels();

}  // namespace restride::cpu
