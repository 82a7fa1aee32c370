#pragma once

#include <unistd.h>

#include "python_api.h"
#include "restride/tensor.h"

namespace restride::python {

/// Lets other Python threads run during a move that is large enough to be worth the wait for the GIL after
/// it.
class GilRelease {
 public:
  explicit GilRelease(int64_t bytes) : state_(bytes >= kMinBytes ? PyEval_SaveThread() : nullptr) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    if (state_) reacquire();
  }

  /// The bytes of an output, capped so that those of many can be added up.
  static int64_t weight_of(const TensorDesc& output) { return std::min(output.byte_size(), kMinBytes); }

 private:
  [[gnu::noinline]] void reacquire() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // At interpreter exit, Python before 3.14 ends a daemon thread here by unwinding it. That would release
      // Python objects without the GIL, so wait for the process to end, as later versions do.
      for (;;) pause();
    }
  }

  static constexpr int64_t kMinBytes = int64_t{256} << 10;  // some 10 us of work
  PyThreadState* state_;
};

}  // namespace restride::python
