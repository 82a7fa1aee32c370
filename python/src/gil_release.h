#pragma once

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
    if (state_) PyEval_RestoreThread(state_);
  }

  /// The bytes of an output, capped so that those of many can be added up.
  static int64_t weight_of(const TensorDesc& output) { return std::min(output.byte_size(), kMinBytes); }

 private:
  static constexpr int64_t kMinBytes = int64_t{256} << 10;  // some 10 us of work
  PyThreadState* state_;
};

}  // namespace restride::python
