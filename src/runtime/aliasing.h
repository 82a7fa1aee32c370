// The checks on a run's addresses.
#pragma once

#include "restride/tensor.h"

namespace restride {

struct PlacedTensors {
  Span<TensorDesc> descs;
  const void* const* addresses;
  /// Null, or their byte ranges side by side, which spares a run of many tensors a cache miss for each.
  const ByteRange* ranges = nullptr;
};

/// Refuses an output that cannot be written because its own elements share bytes.
void check_writable(const TensorDesc& output, size_t index);

/// Refuses null addresses and outputs that overlap each other. Returns whether one may overlap an input.
bool check_addresses(const PlacedTensors& inputs, const PlacedTensors& outputs,
                     const PlacedTensors& more_inputs = {});

}  // namespace restride
