#pragma once

#include <optional>

#include "arrays/exchange.h"

namespace restride::python {

/// A type of array, as `restride._frameworks` describes it. Kinds live as long as the process.
struct Kind {
  /// The `Framework` that passes these arrays through DLPack. Null where NumPy's C API reads them.
  nb::handle framework;
  /// The kind of a new array made from one of these: a plain ndarray for a memory map.
  const Kind* of_results = this;
  /// The type of their lazy values. Null if a fused function gets the arrays themselves.
  PyTypeObject* lazy_type = nullptr;
  /// If not null, a fused function sees `disguise(lazy, geometry)`, whose `_restride_lazy` is the lazy value.
  nb::handle disguise;
  nb::handle vacate_disguise;
  /// Whether the arrays can be written, which is when it matters that one is a view of another.
  bool is_mutable = true;
  /// Whether channels-last is a format that the framework's operations keep.
  bool has_channels_last = false;
  /// Whether NumPy's functions leave a call with these arrays to their `__array_function__`.
  bool overrides_numpy = false;
  /// The `Autograd` of a framework that has one, and its quick test of whether it records at the moment.
  nb::handle autograd;
  nb::handle is_grad_enabled;
  /// The quick way in and out, if the library has one.
  std::optional<Exchange> exchange;
  /// The `Gpu` of a library whose arrays may lie on one, and its functions, of which the last two may be
  /// null.
  nb::handle gpu;
  nb::handle allocate_on_gpu;
  nb::handle current_stream;
  nb::handle hold_until_done;
  nb::handle hand_over;
};

const Kind* numpy_kind();

/// Null for what is no array, and for subclasses that mean more than their elements, as masked arrays do.
const Kind* kind_of(nb::handle object);
/// The same for a type of arrays.
const Kind* kind_of_type(nb::handle type);

/// Whether `object` is an array of any library, be its kind known or not.
bool is_array(nb::handle object);

}  // namespace restride::python
