#pragma once

#include "operations/operation.h"
#include "repeats/array_form.h"
#include "restride/small_vector.h"

namespace restride::python {

class Lazy;
class Recording;

/// All that decides what a call does, but for the addresses of its arrays, as a list of numbers that can be
/// read back in only one way. Calls with equal keys differ in nothing that an operation can see.
///
/// Only arguments of a few exact types can be spelled, which no Python code can give another meaning.
class CallKey {
 public:
  CallKey(const Operation& operation, Dialect dialect, const CallArguments& arguments);
  /// For a function of a framework that is never freed, and whose first argument holds the inputs.
  CallKey(nb::handle function, const CallArguments& arguments);
  /// For the end of a fused call, from the serial numbers of its results. `out` may be null.
  CallKey(Ints serials, nb::handle out);
  CallKey(const CallKey&) = delete;
  CallKey& operator=(const CallKey&) = delete;
  ~CallKey() {
    for (PyObject* input : inputs_) Py_DECREF(input);
  }

  /// Whether all arguments could be spelled. If not, the rest means nothing.
  bool is_complete() const { return is_complete_; }
  Ints words() const { return words_; }

  /// The arrays or bare lazy values that the operation moves; never some of each.
  std::span<PyObject* const> inputs() const { return inputs_; }
  /// Null unless the inputs are lazy.
  Recording* recording() const { return recording_; }
  /// One for each input, unless they are lazy.
  const void* const* addresses() const { return addresses_.data(); }
  /// Null, or one writable array.
  nb::handle out() const { return out_; }
  /// The address of `out`. Its library hears that it is about to be written.
  void* open_out() const;

 private:
  enum class Tag : uint8_t {
    call,
    keyword,
    sequence,
    slice,
    singleton,
    integer,
    real,
    text,
    numpy_scalar,
    dtype,
    lazy,
    disguised_lazy,
    array
  };

  static bool is_exact_sequence(PyObject* object) {
    return PyTuple_CheckExact(object) || PyList_CheckExact(object);
  }

  /// Once this has run, so does the destructor, even if spelling an argument throws.
  CallKey() {}  // `= default` would zero the storage

  void add(Tag tag, int64_t detail = 0) { words_.push_back(detail << 8 | static_cast<int64_t>(tag)); }
  void add_bytes(const void* bytes, size_t size);
  void add_address(const void* address) { words_.push_back(reinterpret_cast<intptr_t>(address)); }
  bool add_arguments(const CallArguments& arguments, size_t input_index, size_t out_index);
  bool add_inputs(PyObject* object);
  bool add_input(PyObject* object);
  bool add_lazy(const Lazy& lazy, bool is_disguised);
  void* add_array(PyObject* object);
  bool add_out(PyObject* object);
  Py_ssize_t max_items() const;
  bool add_constant(PyObject* object, int depth = 0);
  bool add_text(PyObject* object);
  bool add_rare_constant(PyObject* object);

  bool is_complete_ = false;
  Dialect dialect_ = Dialect::numpy;
  Recording* recording_ = nullptr;
  /// Of the first lazy value or the last array, and of `out`. Null for NumPy's own arrays.
  const Kind* kind_ = nullptr;
  const Kind* out_kind_ = nullptr;
  nb::handle out_;
  void* out_address_ = nullptr;
  QuickDescriber describer_;
  SmallVector<PyObject*, 8> inputs_;  // owned, since another thread may take them out of their list
  SmallVector<const void*, 8> addresses_;
  SmallVector<int64_t, 96> words_;
};

}  // namespace restride::python
