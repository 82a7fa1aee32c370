// A call on thousands of arrays walks them several times, and spends most of that waiting for memory.
//
// GCC takes a function that only prefetches for one without effect, and drops its calls unless it is inlined.
#pragma once

#include "python_api.h"

namespace restride::python {

/// How many items ahead a walk asks for memory. Empirical.
inline constexpr size_t kPrefetchDistance = 16;

/// The start of an array or a lazy value, which holds what a repeated call needs. It may be null.
[[gnu::always_inline]] inline void prefetch_object(const PyObject* object) {
  for (uintptr_t offset = 0; offset <= 128; offset += 64)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(object) + offset));
}

/// For a walk that has come to `items[i]`. NumPy keeps a shape apart from its array, so that takes two
/// stages.
[[gnu::always_inline]] inline void prefetch_ahead(std::span<PyObject* const> items, size_t i) {
  if (i + kPrefetchDistance >= items.size()) return;
  prefetch_object(items[i + kPrefetchDistance]);
  PyObject* nearer = items[i + kPrefetchDistance / 2];
  if (PyArray_CheckExact(nearer)) __builtin_prefetch(PyArray_DIMS(as_ndarray(nearer)));
}

}  // namespace restride::python
