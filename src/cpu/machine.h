// What the schedule and the thread pool need to know about the machine.
#pragma once

#include <cstdint>

namespace restride::cpu {

/// The cache that one move can count on.
int64_t last_level_cache_bytes();

/// The CPUs that the affinity mask and the control group's quota leave this process.
int usable_cpus();

}  // namespace restride::cpu
