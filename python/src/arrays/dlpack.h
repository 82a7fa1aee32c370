// Arrays of libraries other than NumPy.
#pragma once

#include "arrays/array.h"
#include "arrays/dlpack_abi.h"
#include "restride/buffer.h"

namespace restride::python {

/// Describes an array by its library's exchange API. False if there is none, or if it would miss something.
bool describe_quickly(nb::handle object, const Kind* kind, DLTensor& tensor);

Array import_dlpack(nb::handle object, const Kind* kind, Access access, std::string_view operation,
                    std::string_view name);

/// An array of `kind` on `storage`, a boxed `Buffer`, which is left empty if the array can take it over.
nb::object export_dlpack(nb::handle storage, const Geometry& geometry, const ElementType& type,
                         const Kind* kind);

}  // namespace restride::python
