#pragma once

#include <chrono>
#include <limits>

#include "graph/packing/problem.h"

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
