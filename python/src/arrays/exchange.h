// DLPack's C exchange API, which passes arrays with no capsule and no Python code.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "arrays/dlpack_abi.h"

namespace restride::python {

/// A library's `Exchange`, as `restride._frameworks` describes it. Its objects are kept for good.
class Exchange {
 public:
  /// Nothing if `exchange` is None, or if the library offers no version that fits.
  static std::optional<Exchange> open(nb::handle exchange);

  /// Whether the library is in no mode that must know of a call.
  bool is_unobserved() const;
  /// Where the array lies, whatever else it means. False if it has no memory. The shape and strides last
  /// until Python code runs.
  bool locate(nb::handle array, DLTensor& tensor) const;
  /// The same, but also false if that would miss something of the array.
  bool describe(nb::handle array, DLTensor& tensor) const;
  void note_write(nb::handle array) const;
  /// An array that takes `tensor` over.
  nb::object adopt(VersionedTensor* tensor) const;
  /// Whether `object` is one of the library's constants, which its address names.
  bool is_constant(nb::handle object) const;

 private:
  const ExchangeApi* api_ = nullptr;
  /// Functions, and what they return in the ordinary mode.
  std::vector<std::pair<nb::handle, nb::handle>> mode_tests_;
  nb::handle requires_grad_;
  nb::handle is_grad_enabled_;
  nb::handle is_negated_;
  nb::handle is_conjugated_;
  nb::handle note_writes_;
  nb::handle constant_types_;
};

/// Describes the arrays of one call, and asks their library only once for its mode.
class QuickDescriber {
 public:
  bool describe(nb::handle array, const std::optional<Exchange>& exchange, DLTensor& tensor) {
    if (!exchange || (&*exchange != unobserved_ && !exchange->is_unobserved())) return false;
    unobserved_ = &*exchange;
    return exchange->describe(array, tensor);
  }

 private:
  const Exchange* unobserved_ = nullptr;
};

}  // namespace restride::python
