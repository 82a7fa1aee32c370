#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "restride/dtype.h"

namespace restride {

/// A constant for `pad` or `fill`. It is converted once, straight to the element type.
class RESTRIDE_API Scalar {
 public:
  /// Zero, which every type has: all bits clear.
  Scalar() = default;
  template <std::signed_integral T>
  Scalar(T value) : value_(static_cast<int64_t>(value)) {}
  template <std::unsigned_integral T>
  Scalar(T value) : value_(static_cast<uint64_t>(value)) {}
  Scalar(double value) : value_(value) {}
  Scalar(std::complex<double> value) : value_(value) {}

  /// The exact bytes of one element: for opaque types and NaN payloads.
  static Scalar from_bytes(const void* bytes, size_t size);

  /// Writes one element of `type`. Floats round to nearest even and become integers by truncation.
  /// A value out of the type's range is an error, reported as coming from `operation`.
  void encode(DType type, void* element, std::string_view operation) const;

 private:
  std::variant<int64_t, uint64_t, double, std::complex<double>, std::string> value_;
};

}  // namespace restride
