#pragma once

#include "cuda/kernel/tables.h"

namespace restride::cuda {

template <int kCapacity>
struct Arguments {
  Grid grid;
  Address addresses[kCapacity];
};

/// For `cudaLaunchKernel`: the kernel that takes `Arguments<kFewAddresses>` or `Arguments<kMostAddresses>`.
const void* kernel_entry(int capacity);

}  // namespace restride::cuda
