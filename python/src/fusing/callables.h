// The types of fused functions and of plans.
#pragma once

#include <memory>

#include "python_api.h"

// It needs Python.h first.
#include <structmember.h>

namespace restride::python {

void define_fused(nb::module_& module);
void define_plan(nb::module_& module);

class FrozenPlan;
/// Throws unless `plan` is a `restride.Plan`.
const FrozenPlan& to_frozen_plan(nb::handle plan);
nb::object to_python(std::unique_ptr<FrozenPlan> plan);

/// Tells Python where in a boxed object it finds the vectorcall function or the dict.
inline PyMemberDef offset_member(const char* name, size_t offset) {
  return {name, T_PYSSIZET, static_cast<Py_ssize_t>(sizeof(PyObject) + offset), READONLY, nullptr};
}

/// Has a special method of `type` be a function of `restride._traced`. Python's own calls still go straight
/// to the C slot, but a tracer such as torch.compile, which cannot see into C, looks up the name.
inline void show_to_tracers(PyTypeObject* type, const char* method, const char* function) {
  nb::handle(type->tp_dict)[method] = imported("restride._traced", function);
  PyType_Modified(type);
}

}  // namespace restride::python
