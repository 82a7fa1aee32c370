// Python types that hold one C++ object. The types on the path of every call are made this way and not by
// nanobind, so that creating and calling them costs what it does for Python's built-in types.
#pragma once

#include <initializer_list>
#include <new>
#include <utility>
#include <vector>

#include "python_api.h"

// It needs Python.h first.
#include <structmember.h>

namespace restride::python {

template <class T>
T& unbox(nb::handle object) {
  return *reinterpret_cast<T*>(object.ptr() + 1);
}

/// The constructor of `T` must not throw.
template <class T, class... Args>
nb::object box(PyTypeObject* type, Args&&... args) {
  // `tp_alloc` would first fill the object with zeros.
  nb::object object = checked(PyType_IS_GC(type) ? type->tp_alloc(type, 0) : _PyObject_New(type));
  new (&unbox<T>(object)) T(std::forward<Args>(args)...);
  return object;
}

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, const_cast<void*>(reinterpret_cast<const void*>(function))};
}

template <class Function>
PyCFunction as_method(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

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

template <class T>
void deallocate_boxed(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  if (PyType_IS_GC(type)) PyObject_GC_UnTrack(self);
  unbox<T>(self).~T();
  type->tp_free(self);
  Py_DECREF(type);
}

/// Creates the type, which Python code cannot instantiate, and adds it to `module`.
template <class T>
PyTypeObject* define_boxed_type(nb::handle module, const char* name, unsigned flags,
                                std::initializer_list<PyType_Slot> slots, PyTypeObject* base = nullptr) {
  static_assert(alignof(T) <= alignof(PyObject));
  std::vector<PyType_Slot> all_slots(slots);
  all_slots.push_back(slot(Py_tp_dealloc, deallocate_boxed<T>));
  all_slots.push_back({});
  flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE;
  PyType_Spec spec{name, sizeof(PyObject) + sizeof(T), 0, flags, all_slots.data()};
  nb::object type = checked(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base)));
  nb::setattr(module, type.attr("__name__"), type);
  return reinterpret_cast<PyTypeObject*>(type.release().ptr());
}

}  // namespace restride::python
