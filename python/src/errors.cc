#include "errors.h"

#include <new>

namespace restride::python {
namespace {

PyObject* axis_error = nullptr;
PyObject* device_error = nullptr;

void set_error(const Error& error) {
  PyObject* type = PyExc_ValueError;
  switch (error.kind()) {
    case ErrorKind::value: break;
    case ErrorKind::type: type = PyExc_TypeError; break;
    case ErrorKind::index: type = PyExc_IndexError; break;
    case ErrorKind::axis: type = axis_error; break;
    case ErrorKind::overflow: type = PyExc_OverflowError; break;
  }
  PyErr_Format(type, "%s", error.what());  // unlike PyErr_SetString, it copes with a cut UTF-8 sequence
}

}  // namespace

std::string joined(Words words) {
  std::string text;
  for (const std::string_view word : words) text += word;
  return text;
}

void fail(ErrorKind kind, std::string_view operation, Words words) {
  throw Error(kind, joined({operation, ": ", joined(words)}));
}

std::string describe(nb::handle object) {
  constexpr size_t kMaxLength = 100;
  const nb::object repr = nb::repr(object);
  const std::string_view text = text_of(repr);
  return joined({text.substr(0, kMaxLength), text.size() > kMaxLength ? "..." : ""});
}

std::string describe(Ints shape) {
  std::string text = "(";
  for (const int64_t extent : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(extent);
  return text + (shape.size() == 1 ? ",)" : ")");
}

void raise_in_python() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_error(error);
  } catch (const DeviceError& error) {
    PyErr_SetString(device_error, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::length_error&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void register_error_types(nb::handle module) {
  device_error = PyErr_NewExceptionWithDoc(
      "restride.DeviceError",
      "A GPU cannot do the work: CUDA is missing, the card is too old, or a call failed.", PyExc_RuntimeError,
      nullptr);
  if (!device_error) throw nb::python_error();
  module.attr("DeviceError") = nb::handle(device_error);
  axis_error = imported("numpy.exceptions", "AxisError").ptr();
  nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error& error) {
      set_error(error);
    } catch (const DeviceError&) {
      raise_in_python();
    }
  });
}

}  // namespace restride::python
