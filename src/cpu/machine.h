// What the schedule and the thread pool need to know about the machine.
#pragma once

#include <cstdint>
#include <optional>

namespace restride::cpu {

/// Nothing if the variable is unset or empty.
std::optional<int64_t> number_in_environment(const char* name);

/// The cache that one move can count on.
int64_t last_level_cache_bytes();

/// The CPUs that the affinity mask and the control group's quota leave this process.
int usable_cpus();

/// -1 if unknown.
int current_cpu();
/// If the calling thread is on that CPU and may use another, moves it there. Its affinity stays as it was.
void leave_cpu(int cpu);

}  // namespace restride::cpu
