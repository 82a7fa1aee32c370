#pragma once

#include "restride/buffer.h"
#include "restride/eager.h"

namespace restride {

/// Has `write(std::byte*)` make a result in row-major order: in `out` if that is dense and overlaps no input,
/// and otherwise in a temporary, which is then copied.
template <class Write>
void write_dense(const View& out, bool may_overlap_inputs, Executor* executor, const Write& write) {
  const TensorDesc dense(out.desc.dtype(), out.desc.shape());
  if (!may_overlap_inputs && out.desc == dense) return write(static_cast<std::byte*>(out.data));
  const Buffer temporary(dense.byte_size());
  write(temporary.data());
  copy(ConstView(temporary.data(), dense), out, executor);
}

}  // namespace restride
