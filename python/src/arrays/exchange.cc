#include "arrays/exchange.h"

#include <algorithm>

namespace restride::python {
namespace {

const ExchangeApi* find_api(nb::handle capsule) {
  constexpr const char* kName = "dlpack_exchange_api";
  if (!PyCapsule_IsValid(capsule.ptr(), kName)) return nullptr;
  const auto* api = static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  while (api && api->major_version != kMajorVersion) api = api->previous;
  return api && api->describe ? api : nullptr;
}

/// These calls are much of a small move, so they go without nanobind's handling of arguments.
bool gives(nb::handle expected, nb::handle function, PyObject* argument = nullptr) {
  return checked(PyObject_Vectorcall(function.ptr(), &argument, argument ? 1 : 0, nullptr)).is(expected);
}

bool is_false(nb::handle descriptor, nb::handle object) {
  const descrgetfunc get = Py_TYPE(descriptor.ptr())->tp_descr_get;
  return checked(get(descriptor.ptr(), object.ptr(), object.type().ptr())).is(Py_False);
}

}  // namespace

std::optional<Exchange> Exchange::open(nb::handle exchange) {
  if (exchange.is_none()) return std::nullopt;
  Exchange opened;
  opened.api_ = find_api(exchange.attr("api"));
  if (!opened.api_) return std::nullopt;
  const auto keep = [&](const char* name) { return nb::getattr(exchange, name).release(); };
  for (PyObject* test : items_of(keep("mode_tests")))
    opened.mode_tests_.emplace_back(items_of(test)[0], items_of(test)[1]);
  opened.requires_grad_ = keep("requires_grad");
  opened.is_grad_enabled_ = keep("is_grad_enabled");
  opened.is_negated_ = keep("is_negated");
  opened.is_conjugated_ = keep("is_conjugated");
  opened.note_writes_ = keep("note_writes");
  opened.constant_types_ = keep("constant_types");
  return opened;
}

bool Exchange::is_unobserved() const {
  return std::ranges::all_of(mode_tests_, [](const auto& test) { return gives(test.second, test.first); });
}

bool Exchange::locate(nb::handle array, DLTensor& tensor) const {
  if (api_->describe(array.ptr(), &tensor) == 0) return tensor.data && (tensor.strides || !tensor.ndim);
  PyErr_Clear();  // the long way has the better message
  return false;
}

bool Exchange::describe(nb::handle array, DLTensor& tensor) const {
  if (!is_false(requires_grad_, array) && !gives(Py_False, is_grad_enabled_)) return false;
  if (!gives(Py_False, is_negated_, array.ptr()) || !locate(array, tensor)) return false;
  const bool is_complex = tensor.dtype.code == static_cast<uint8_t>(nb::dlpack::dtype_code::Complex);
  return !is_complex || (gives(Py_False, is_conjugated_, array.ptr()) && locate(array, tensor));
}

void Exchange::note_write(nb::handle array) const { note_writes_(nb::make_tuple(array)); }

nb::object Exchange::adopt(VersionedTensor* tensor) const {
  // DLPack does not say who owns the tensor after a failure, so it is left to the framework.
  void* array = nullptr;
  if (api_->import_owned(tensor, &array) != 0) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(array));
}

bool Exchange::is_constant(nb::handle object) const {
  return std::ranges::count(items_of(constant_types_), object.type().ptr()) > 0;
}

}  // namespace restride::python
