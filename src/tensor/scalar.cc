#include "restride/scalar.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <limits>
#include <optional>

#include "tensor/fail.h"

namespace restride {
namespace {

// Holds every int64, uint64 and double, so a value is rounded only once.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);
static_assert(std::endian::native == std::endian::little);

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
};

FloatFormat format_of(TypeCode code) {
  switch (code) {
    case TypeCode::f16: return {5, 10};
    case TypeCode::bf16: return {8, 7};
    case TypeCode::f32: return {8, 23};
    default: return {11, 52};
  }
}

std::optional<uint64_t> float_bits(Exact value, FloatFormat format) {
  const auto [exponent_bits, fraction_bits] = format;
  const uint64_t sign = static_cast<uint64_t>(std::signbit(value)) << (exponent_bits + fraction_bits);
  const uint64_t infinity = ((uint64_t{1} << exponent_bits) - 1) << fraction_bits;
  if (value == 0) return sign;
  if (std::isinf(value)) return sign | infinity;
  if (std::isnan(value)) return sign | infinity | uint64_t{1} << (fraction_bits - 1);

  const int lowest_exponent = 2 - (1 << (exponent_bits - 1));
  const int exponent = std::max(std::ilogb(value), lowest_exponent);
  const auto significand =
      static_cast<uint64_t>(std::llrint(std::scalbn(std::fabs(value), fraction_bits - exponent)));
  // The significand's leading bit carries into the exponent field, as does rounding up to a power of two.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent - lowest_exponent) << fraction_bits) + significand;
  if (magnitude >= infinity) return std::nullopt;
  return sign | magnitude;
}

std::optional<uint64_t> integer_bits(Exact value, DType type) {
  const bool is_signed = type.code() <= TypeCode::i64;
  const Exact half = uint64_t{1} << (8 * type.size() - 1);
  const Exact whole = std::trunc(value);
  if (!(is_signed ? whole >= -half && whole < half : whole >= 0 && whole < 2 * half)) return std::nullopt;
  return is_signed ? static_cast<uint64_t>(static_cast<int64_t>(whole)) : static_cast<uint64_t>(whole);
}

void encode_real(Exact value, DType type, void* element, std::string_view operation) {
  std::optional<uint64_t> bits = value != 0;
  if (type.is_float()) {
    bits = float_bits(value, format_of(type.code()));
  } else if (type != boolean) {
    bits = integer_bits(value, type);
  }
  if (!bits) {
    const ErrorKind kind = std::isnan(value) ? ErrorKind::value : ErrorKind::overflow;
    fail(kind, operation, "the value ", std::setprecision(20), value, " is out of range for ", type);
  }
  std::memcpy(element, &*bits, type.size());
}

}  // namespace

Scalar Scalar::from_bytes(const void* bytes, size_t size) {
  Scalar scalar;
  scalar.value_ = std::string(static_cast<const char*>(bytes), size);
  return scalar;
}

void Scalar::encode(DType type, void* element, std::string_view operation) const {
  if (const auto* bytes = std::get_if<std::string>(&value_)) {
    if (std::ssize(*bytes) != type.size()) {
      fail(ErrorKind::type, operation, "the value has ", bytes->size(), " bytes, but ", type, " has ",
           type.size());
    }
    std::memcpy(element, bytes->data(), bytes->size());
    return;
  }

  Exact real = 0;
  Exact imaginary = 0;
  if (const auto* integer = std::get_if<int64_t>(&value_)) real = static_cast<Exact>(*integer);
  if (const auto* natural = std::get_if<uint64_t>(&value_)) real = static_cast<Exact>(*natural);
  if (const auto* number = std::get_if<double>(&value_)) real = *number;
  if (const auto* complex = std::get_if<std::complex<double>>(&value_)) {
    real = complex->real();
    imaginary = complex->imag();
  }

  if (type == c64 || type == c128) {
    const DType part = type == c64 ? f32 : f64;
    encode_real(real, part, element, operation);
    encode_real(imaginary, part, static_cast<char*>(element) + part.size(), operation);
  } else if (imaginary != 0) {
    fail(ErrorKind::type, operation, "the value (", real, ", ", imaginary, "j) is complex, but ", type,
         " is not");
  } else if (real == 0 && !std::signbit(real)) {
    std::memset(element, 0, type.size());
  } else if (type.code() == TypeCode::opaque) {
    fail(ErrorKind::type, operation, "the value ", real, " has no meaning in ", type, "; give its bytes");
  } else {
    encode_real(real, type, element, operation);
  }
}

}  // namespace restride
