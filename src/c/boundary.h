// Where C meets C++: pointers are checked on the way in, and exceptions become statuses on the way out.
#pragma once

#include <cstdlib>
#include <memory>
#include <string_view>

#include "restride/c_api.h"
#include "tensor/fail.h"

namespace restride::c {

struct KernelFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Keeps the message of the exception that is being handled, for `restride_last_error`.
restride_status report(const char* function) noexcept;

template <class Body>
restride_status guarded(const char* function, const Body& body) noexcept {
  try {
    body();
    return RESTRIDE_OK;
  } catch (...) {
    return report(function);
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(name, "it is NULL");
  return *pointer;
}

template <class T>
Span<T> list_of(const T* items, size_t count, const char* name) {
  if (items == nullptr && count != 0)
    fail(name, "it is NULL, but should have ", counted(count, "entry", "entries"));
  return std::span<const T>(items, count);
}

/// A function that gives one new handle. `make` returns what it is constructed from.
template <class Handle, class Make>
restride_status give(const char* function, Handle** result, const Make& make) noexcept {
  return guarded(function, [&] {
    Handle*& place = required(result, "result");
    place = std::make_unique<Handle>(Handle{make()}).release();
  });
}

/// For `restride_free`, with a NUL after the last byte.
char* to_malloced(std::string_view bytes);

}  // namespace restride::c
