#include "cpu/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

#include "base/lazy.h"
#include "tensor/fail.h"
#include "tensor/shape.h"

namespace restride::cpu {
namespace {

int64_t cpus_in(int64_t quota, int64_t period) {
  return quota > 0 && period > 0 ? ceil_div(quota, period) : INT_MAX;
}

// The tightest quota from this process's group up to the root. A missing file or "max" reads as 0: no quota.
int64_t cpus_in_quota() {
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
  std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  int64_t cpus = cpus_in(quota, period);

  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string path = line.substr(3);; path.resize(path.rfind('/'))) {
      quota = 0;
      std::ifstream("/sys/fs/cgroup" + path + "/cpu.max") >> quota >> period;
      cpus = std::min(cpus, cpus_in(quota, period));
      if (path.empty()) break;
    }
  }
  return cpus;
}

}  // namespace

std::optional<int64_t> number_in_environment(const char* name) {
  const char* variable = std::getenv(name);
  const std::string_view given = variable == nullptr ? "" : variable;
  if (given.empty()) return std::nullopt;
  int64_t number = 0;
  const auto [end, error] = std::from_chars(given.begin(), given.end(), number);
  if (end != given.end() || error != std::errc() || number < 0)
    fail(name, "must be a count in digits, not '", given, '\'');
  return number;
}

int64_t last_level_cache_bytes() {
  static constinit Lazy<int64_t> bytes;
  return bytes.get([] {
    if (const std::optional<int64_t> given = number_in_environment("RESTRIDE_CACHE_BYTES")) return *given;
    int64_t reported = 0;
#ifdef _SC_LEVEL3_CACHE_SIZE
    reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
#endif
    // Servers report the cache of the whole socket, most of which belongs to other cores.
    return std::clamp<int64_t>(reported, 8 << 20, 32 << 20);
  });
}

int usable_cpus() {
  int64_t cpus = std::thread::hardware_concurrency();
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) cpus = CPU_COUNT(&mask);
#endif
  return static_cast<int>(std::max<int64_t>(std::min(cpus, cpus_in_quota()), 1));
}

#ifdef __linux__
int current_cpu() { return sched_getcpu(); }

void leave_cpu(int cpu) {
  cpu_set_t allowed;
  if (cpu < 0 || cpu != current_cpu() || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
int current_cpu() { return -1; }
void leave_cpu(int /*cpu*/) {}
#endif

}  // namespace restride::cpu
