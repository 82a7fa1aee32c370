// What takes moves to other processes: plans in pickles, and results in chunks.
#pragma once

#include "python_api.h"

namespace restride::python {

/// `Plan.__reduce__`.
PyObject* reduce_plan(PyObject* self, PyObject* unused);

void define_pickling(nb::module_& module);
void define_chunked_result(nb::module_& module);

}  // namespace restride::python
