// Arrays of libraries other than NumPy.
#pragma once

#include "arrays/array.h"
#include "restride/buffer.h"

namespace restride::python {

/// Whether the tensor has just the type, shape and strides of `desc`, and lies on `device`.
bool is_described_by(const DLTensor& tensor, const TensorDesc& desc, Device device);
inline void* address_of(const DLTensor& tensor) {
  return static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
}

Array import_dlpack(nb::handle object, const Kind* kind, Access access, std::string_view operation,
                    std::string_view name);

/// An array of `kind` on `storage`, a boxed `Buffer`, which is left empty if the array can take it over.
nb::object export_dlpack(nb::handle storage, const Geometry& geometry, const ElementType& type,
                         const Kind* kind);

}  // namespace restride::python
