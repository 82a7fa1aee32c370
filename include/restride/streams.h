// For bindings to frameworks that show no stream of their own, and so cannot be joined in theirs.
#pragma once

#include "restride/device.h"

namespace restride {

/// Makes what is queued on `later` from now on wait for what is queued on `earlier` now. The host does not
/// wait.
RESTRIDE_API void order_streams(Device device, CudaStream earlier, CudaStream later);

/// Sleeps until what is queued on `stream` now is done.
RESTRIDE_API void wait_for_stream(Device device, CudaStream stream);

}  // namespace restride
