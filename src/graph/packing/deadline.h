#pragma once

#include <chrono>

#include "restride/pack.h"

namespace restride::packing {

/// The two ways in which the caller ends the work.
class Deadline {
 public:
  explicit Deadline(const PackOptions& options) : options_(options) {}

  void poll() const {
    if (options_.poll) options_.poll();
  }
  bool passed() const {
    poll();
    return std::chrono::duration<double>(Clock::now() - start_).count() >= options_.time_limit;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  const PackOptions& options_;
};

}  // namespace restride::packing
