#pragma once

#include "cpu/kernels/kernels.h"

namespace restride::cpu {

enum class Family : uint8_t { runs, shuffle, tile };

/// A kernel for a band, with its tables.
struct Recipe {
  Family family;
  Kernel kernel;
  Tables tables;
  /// Takes the place of `kernel` if the target starts on a line.
  Kernel bypassing_kernel = nullptr;
  /// Rough cycles for each byte, with the data in cache.
  double cost = 0;
};

}  // namespace restride::cpu
