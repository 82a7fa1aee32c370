#include "arguments/argument.h"

#include "arrays/kind.h"

namespace restride::python {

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
  if (!is_sequence()) return {to_int()};
  const nb::object items = to_tuple();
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
  if (PyTuple_Check(object_.ptr())) return nb::borrow(object_);
  if (!is_sequence()) reject(ErrorKind::type, "a sequence");
  return checked(PySequence_Tuple(object_.ptr()));
}

void Argument::reject(ErrorKind kind, std::string_view expectation) const {
  fail(kind, operation_, {name_, " must be ", expectation, ", not ", describe(object_)});
}

}  // namespace restride::python
