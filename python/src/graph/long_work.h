#pragma once

#include <chrono>
#include <functional>
#include <limits>
#include <optional>

#include "gil_release.h"

namespace restride::python {

/// Releases the GIL while it lives, and lets Ctrl-C end the library's call that was given `poll()`.
class LongWork {
 public:
  LongWork() { release(); }

  std::function<void()> poll() {
    return [this] {
      if (Clock::now() < next_look_) return;
      release_.reset();
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      release();
    };
  }

 private:
  using Clock = std::chrono::steady_clock;
  // Another thread may keep the GIL for 5 ms each time that it is asked for.
  static constexpr std::chrono::milliseconds kPause{50};

  void release() {
    release_.emplace(std::numeric_limits<int64_t>::max());
    next_look_ = Clock::now() + kPause;
  }

  std::optional<GilRelease> release_;
  Clock::time_point next_look_;
};

}  // namespace restride::python
