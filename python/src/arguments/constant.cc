#include "arguments/constant.h"

#include <cmath>
#include <complex>
#include <vector>

#include "arrays/gradients.h"

namespace restride::python {
namespace {

std::vector<std::byte> pack(nb::handle value, nb::handle descr) {
  std::vector<std::byte> element(PyDataType_ELSIZE(as_descr(descr)));
  if (PyArray_Pack(as_descr(descr), element.data(), value.ptr()) < 0) throw nb::python_error();
  return element;
}

bool has_type(nb::handle value, const ElementType& type, std::string_view operation) {
  return PyArray_IsScalar(value.ptr(), Generic) &&
         ElementType::from_numpy(checked(PyArray_DescrFromScalar(value.ptr())), operation) == type;
}

Scalar from_integer(const Argument& value, DType type) {
  const nb::object integer = checked(PyNumber_Index(value.object().ptr()));
  int overflow = 0;
  const int64_t small = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (!overflow) return small;
  if (const uint64_t large = PyLong_AsUnsignedLongLong(integer.ptr()); !PyErr_Occurred()) return large;
  PyErr_Clear();
  if (type.is_float() || type == c64 || type == c128) {
    if (const double huge = PyLong_AsDouble(integer.ptr()); !PyErr_Occurred()) return huge;
    PyErr_Clear();
  }
  value.reject(ErrorKind::overflow, "in the range of " + type.name());
}

/// Leaves the conversion to the library, which rounds once.
Scalar from_number(const Argument& value, DType type) {
  PyObject* object = value.object().ptr();
  if (PyIndex_Check(object)) return from_integer(value, type);
  if (!PyNumber_Check(object) || PyArray_IsScalar(object, Character))
    value.reject(ErrorKind::type, "a number");
  const Py_complex number = PyComplex_AsCComplex(object);
  if (PyErr_Occurred()) {
    PyErr_Clear();
    value.reject(ErrorKind::type, "a number");
  }
  if (PyComplex_Check(object) || PyArray_IsScalar(object, ComplexFloating)) {
    return std::complex<double>(number.real, number.imag);
  }
  return number.real;
}

bool is_finite_number(nb::handle value) {
  return PyLong_Check(value.ptr()) ||
         (PyFloat_Check(value.ptr()) && std::isfinite(PyFloat_AS_DOUBLE(value.ptr())));
}

/// For the types whose values only NumPy or ml_dtypes understand.
Scalar from_object(const Argument& value, const ElementType& type) {
  const nb::object descr = type.descr();
  // NumPy checks the range of Python's numbers, but lets its own wrap around.
  nb::object object = nb::borrow(value.object());
  if (PyArray_IsScalar(object.ptr(), Number) && !PyArray_IsScalar(object.ptr(), Timedelta)) {
    object = object.attr("item")();
  }
  std::vector<std::byte> element;
  try {
    element = pack(object, descr);
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_OverflowError))
      value.reject(ErrorKind::overflow, "in the range of " + type.name());
    if (!error.matches(PyExc_TypeError) && !error.matches(PyExc_ValueError)) throw;
    value.reject(error.matches(PyExc_TypeError) ? ErrorKind::type : ErrorKind::value,
                 "a value of " + type.name());
  }
  // Narrow floats overflow silently, to infinity or NaN.
  if (is_finite_number(object)) {
    const nb::object stored = checked(PyArray_Scalar(element.data(), as_descr(descr), nullptr));
    if (!PyArray_IsScalar(stored.ptr(), Flexible)) {
      const nb::object number = stored.attr("item")();
      if (PyFloat_Check(number.ptr()) && !is_finite_number(number)) {
        value.reject(ErrorKind::overflow, "in the range of " + type.name());
      }
    }
  }
  return Scalar::from_bytes(element.data(), element.size());
}

}  // namespace

Scalar to_constant(const Argument& value, const ElementType& type) {
  const nb::handle object = value.object();
  if (is_array(object)) {  // with no axes
    if (is_tracked(object)) refuse_gradient(value.operation(), value.name(), "a constant cannot carry");
    const nb::object element =
        PyArray_Check(object.ptr()) ? nb::object(object[nb::tuple()]) : object.attr("item")();
    if (is_array(element)) value.reject(ErrorKind::type, "a number");
    return to_constant(value.item(element), type);
  }
  if (has_type(object, type, value.operation()))
    return to_numpy_constant(object, type);  // with its NaN payload
  return type.dtype().code() == TypeCode::opaque ? from_object(value, type)
                                                 : from_number(value, type.dtype());
}

Scalar to_numpy_constant(nb::handle value, const ElementType& type) {
  const std::vector<std::byte> element = pack(value, type.descr());
  return Scalar::from_bytes(element.data(), element.size());
}

}  // namespace restride::python
