#pragma once

#include <chrono>
#include <limits>

#include "graph/packing/problem.h"

namespace restride::packing {

class Deadline {
 public:
  explicit Deadline(double seconds) : seconds_(seconds) {}
  bool passed() const { return std::chrono::duration<double>(Clock::now() - start_).count() >= seconds_; }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  double seconds_;
};

enum class Outcome { found, impossible, gave_up };

struct SearchResult {
  Outcome outcome;
  Offsets offsets;  ///< If found.
  int64_t work;     ///< Sections and items visited.
};

/// A complete search for a packing of `part` within `capacity`, which is at most kMaxBytes.
SearchResult search(const Part& part, int64_t capacity, const Deadline& deadline,
                    int64_t work_limit = std::numeric_limits<int64_t>::max());

}  // namespace restride::packing
