// Arrays of libraries other than NumPy.
#pragma once

#include "arrays/array.h"

namespace restride::python {

Array import_dlpack(nb::handle object, const Kind* kind, Access access, std::string_view operation,
                    std::string_view name);

/// A row-major array of `kind` on memory that `owner` keeps alive.
nb::object export_dlpack(void* data, Ints shape, const ElementType& type, const Kind* kind, nb::handle owner);

}  // namespace restride::python
