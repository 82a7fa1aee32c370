// Errors on their way from C++ to Python.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "python_api.h"
#include "restride/error.h"
#include "restride/span.h"

namespace restride::python {

/// The parts of a message.
using Words = std::initializer_list<std::string_view>;

std::string joined(Words words);

/// Throws an `Error` that reads "operation: words".
[[noreturn]] void fail(ErrorKind kind, std::string_view operation, Words words);

/// Runs `body`, whose errors may name a step of the library's such as "copy", and has them name `operation`.
template <class Body>
auto on_behalf_of(std::string_view operation, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    fail(error.kind(), operation, {message.substr(std::min(message.find(": "), message.size() - 2) + 2)});
  }
}

/// `repr(object)`, cut to a length that suits a message.
std::string describe(nb::handle object);
/// "(2, 3)"
std::string describe(Ints shape);

/// Sets Python's error from the exception that is being handled.
void raise_in_python() noexcept;

/// Runs `body`, which returns an `nb::object`, in a function that the interpreter calls directly.
template <class Body>
PyObject* guarded(Body&& body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    raise_in_python();
    return nullptr;
  }
}

/// Adds `DeviceError` to `module`, and gives the functions that nanobind binds the same exception types.
void register_error_types(nb::handle module);

}  // namespace restride::python
