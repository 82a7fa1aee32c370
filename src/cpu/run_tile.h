#pragma once

#include "cpu/kernels/kernels.h"

namespace restride::cpu {

/// The kernels of tiles. They hand a few steps at a time to each patch.
void run_tile(const Tables& tables, Cursor& cursor);
void run_bypassing_tile(const Tables& tables, Cursor& cursor);

}  // namespace restride::cpu
