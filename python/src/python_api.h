// Python's and NumPy's C APIs, and the few helpers that every part of the extension needs.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL restride_numpy_api
#ifndef RESTRIDE_DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <span>
#include <string_view>

#include "restride/span.h"

namespace restride::python {

namespace nb = nanobind;

/// Owns the new reference that a C API call returned, or throws the error that it set.
template <class T>
nb::object checked(T* result) {
  if (!result) throw nb::python_error();
  return nb::steal(reinterpret_cast<PyObject*>(result));
}

/// An attribute of a module. It is never released, so that it can be kept in a global variable.
inline nb::handle imported(const char* module, const char* name) {
  return nb::object(nb::module_::import_(module).attr(name)).release();
}

inline PyArrayObject* as_ndarray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }
inline PyArray_Descr* as_descr(nb::handle dtype) { return reinterpret_cast<PyArray_Descr*>(dtype.ptr()); }

inline bool is_list_or_tuple(nb::handle object) {
  return PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS);
}

/// The items of a list or tuple. Those of a list last only until Python code runs.
inline std::span<PyObject* const> items_of(nb::handle sequence) {
  return {PySequence_Fast_ITEMS(sequence.ptr()), static_cast<size_t>(Py_SIZE(sequence.ptr()))};
}

inline nb::object tuple_of(std::span<PyObject* const> items) {
  nb::object tuple = checked(PyTuple_New(std::ssize(items)));
  for (size_t i = 0; i < items.size(); ++i) PyTuple_SET_ITEM(tuple.ptr(), i, Py_NewRef(items[i]));
  return tuple;
}

inline nb::object to_python(Ints integers) {
  return checked(PyArray_IntTupleFromIntp(std::ssize(integers), integers.data()));
}

/// The characters of a `str`, which must outlive them.
inline std::string_view text_of(nb::handle string) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (!text) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

/// The name of an attribute that is looked up often. It becomes a Python string on first use.
class Name {
 public:
  constexpr explicit Name(const char* text) : text_(text) {}

  PyObject* get() {
    if (!string_) string_ = checked(PyUnicode_InternFromString(text_)).release().ptr();
    return string_;
  }

 private:
  const char* text_;
  PyObject* string_ = nullptr;
};

/// Whether the type of `object` has an attribute. Unlike `hasattr`, a miss costs no exception.
inline bool type_has(nb::handle object, Name& name) {
  return _PyType_Lookup(Py_TYPE(object.ptr()), name.get());
}

}  // namespace restride::python
