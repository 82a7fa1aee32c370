// How NumPy's functions, methods and indexing reach the operations. What they cannot record goes on to
// `restride._fallback`.
#pragma once

#include "python_api.h"

namespace restride::python {

PyObject* array_function(PyObject* self, PyObject* const* args, Py_ssize_t count);
PyObject* get_item(PyObject* self, PyObject* key);

/// The methods of `ndarray` that are recorded.
PyMethodDef* ndarray_methods();
/// `.T` and `.mT`.
PyGetSetDef transposed_attribute();
PyGetSetDef matrix_transposed_attribute();

/// Looks up the functions of NumPy.
void register_numpy_functions();

}  // namespace restride::python
