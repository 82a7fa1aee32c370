// The types of fused functions and of plans.
#pragma once

#include "python_api.h"

// It needs Python.h first.
#include <structmember.h>

namespace restride::python {

void define_fused(nb::module_& module);
void define_plan(nb::module_& module);

/// Tells Python where in a boxed object it finds the vectorcall function or the dict.
inline PyMemberDef offset_member(const char* name, size_t offset) {
  return {name, T_PYSSIZET, static_cast<Py_ssize_t>(sizeof(PyObject) + offset), READONLY, nullptr};
}

}  // namespace restride::python
