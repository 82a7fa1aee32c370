// The memory of results on the CPU, and the arrays on it.
#pragma once

#include "arrays/array.h"
#include "boxed.h"
#include "restride/buffer.h"

namespace restride::python {

/// A boxed `Buffer`: the base of a result.
nb::object new_storage(int64_t bytes);
inline void* data_of(nb::handle storage) { return unbox<Buffer>(storage).data(); }

/// An array of `kind` on the storage, or a `Tensor` if `desc` has a layout. JAX may copy at this point, so
/// the data must be there.
nb::object array_on(nb::object storage, const TensorDesc& desc, const ElementType& type, const Kind* kind);

void define_storage(nb::handle module);

}  // namespace restride::python
