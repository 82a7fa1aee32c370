#include "arguments/argument.h"

#include "arrays/kind.h"
#include "restride/ops.h"

namespace restride::python {
namespace {

/// The most counts, indices or extents in one argument.
constexpr int64_t kMaxIntegers = int64_t{1} << 28;

bool is_vector_of_integers(nb::handle object) {
  return PyArray_CheckExact(object.ptr()) && PyArray_NDIM(as_ndarray(object)) == 1 &&
         PyArray_CanCastSafely(PyArray_TYPE(as_ndarray(object)), NPY_INT64);
}

}  // namespace

bool Argument::is_sequence() const {
  PyObject* object = object_.ptr();
  if (is_list_or_tuple(object_)) return true;
  if (PyLong_Check(object) || PyUnicode_Check(object) || PyBytes_Check(object)) return false;
  if (PyArray_CheckScalar(object)) return false;
  return is_array(object_) ? nb::len(nb::getattr(object_, "shape")) > 0 : PySequence_Check(object);
}

int64_t Argument::to_int() const {
  if (!PyIndex_Check(object_.ptr())) reject(ErrorKind::type, "an integer");
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(object_.ptr(), &overflow);
  if (overflow) reject(ErrorKind::overflow, "an integer of 64 bits");
  if (value == -1 && PyErr_Occurred()) {
    // Every array has `__index__`, but only some are integers. Other errors, a plan's among them, go on.
    if (!PyArray_Check(object_.ptr())) throw nb::python_error();
    PyErr_Clear();
    reject(ErrorKind::type, "an integer");
  }
  return value;
}

Dims Argument::to_ints() const {
  if (!is_sequence()) {
    if (!PyIndex_Check(object_.ptr())) reject(ErrorKind::type, "an integer or a sequence of them");
    return {to_int()};
  }
  if (is_vector_of_integers(object_)) {
    check_length(kMaxIntegers);
    const nb::object array = checked(PyArray_FROM_OTF(object_.ptr(), NPY_INT64, NPY_ARRAY_CARRAY_RO));
    return Dims(
        Ints(static_cast<const int64_t*>(PyArray_DATA(as_ndarray(array))), PyArray_SIZE(as_ndarray(array))));
  }
  // A list has been paid for, but a range or a broadcast array can be of any length.
  const nb::object items = PyList_Check(object_.ptr()) ? tuple_of(items_of(object_)) : to_tuple();
  Dims values;
  values.reserve(items_of(items).size());
  for (PyObject* value : items_of(items)) {
    if (!PyIndex_Check(value)) reject(ErrorKind::type, "a sequence of integers");
    values.push_back(item(value).to_int());
  }
  return values;
}

bool Argument::to_bool(bool if_absent) const {
  return given() ? static_cast<bool>(nb::bool_(object_)) : if_absent;
}

std::string_view Argument::to_text() const {
  if (!PyUnicode_Check(object_.ptr())) reject(ErrorKind::type, "a string");
  return text_of(object_);
}

ElementType Argument::to_type() const {
  if (PyArray_Descr* descr = nullptr; PyArray_DescrConverter(object_.ptr(), &descr)) {
    return ElementType::from_numpy(checked(descr), operation_);
  }
  PyErr_Clear();
  const nb::str spelling(object_);  // "bfloat16", "torch.float16"
  const std::string_view name = text_of(spelling);
  std::optional<ElementType> type = ElementType::from_name(name.substr(name.rfind('.') + 1));
  if (!type) reject(ErrorKind::type, "an element type");
  return *std::move(type);
}

nb::object Argument::to_tuple() const {
  if (PyTuple_Check(object_.ptr()) && Py_SIZE(object_.ptr()) <= kMaxParts) return nb::borrow(object_);
  if (!is_sequence()) reject(ErrorKind::type, "a sequence");
  check_length(kMaxParts);
  return checked(PySequence_Tuple(object_.ptr()));
}

void Argument::check_length(int64_t limit) const {
  const Py_ssize_t length = PyObject_LengthHint(object_.ptr(), 0);
  if (length < 0) throw nb::python_error();
  if (length > limit) {
    fail(ErrorKind::value, operation_,
         {name_, " has ", std::to_string(length), " items, but the limit is ", std::to_string(limit)});
  }
}

void Argument::reject(ErrorKind kind, std::string_view expectation) const {
  fail(kind, operation_, {name_, " must be ", expectation, ", not ", describe(object_)});
}

}  // namespace restride::python
