#include "reference/numbers.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace restride::reference {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are read as the low bytes of a word");

/// An IEEE 754 binary format that is narrower than a double.
struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  int min_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  uint64_t infinity() const { return sign() - (uint64_t{1} << fraction_bits); }

  double decode(uint64_t bits) const {
    if (bits >= sign()) return -decode(bits - sign());
    if (bits >= infinity()) return bits == infinity() ? INFINITY : NAN;
    // Subnormal and normal numbers of the lowest exponent share a spacing; each later binade doubles it.
    const uint64_t doublings = std::max<uint64_t>(bits >> fraction_bits, 1) - 1;
    const auto steps = static_cast<double>(bits - (doublings << fraction_bits));
    return std::ldexp(steps, min_exponent() + static_cast<int>(doublings) - fraction_bits);
  }

  uint64_t encode(double value) const {
    if (std::signbit(value)) return sign() + encode(-value);
    if (std::isnan(value)) return sign() - 1;
    if (std::isinf(value)) return infinity();
    const int exponent = std::max(std::ilogb(value), min_exponent());
    const auto steps = static_cast<uint64_t>(std::nearbyint(std::ldexp(value, fraction_bits - exponent)));
    return std::min((static_cast<uint64_t>(exponent - min_exponent()) << fraction_bits) + steps, infinity());
  }
};

FloatFormat format_of(DType dtype) {
  if (dtype == f16) return {5, 10};
  return {8, dtype == bf16 ? 7 : 23};
}

bool is_signed_integer(DType dtype) { return dtype == i8 || dtype == i16 || dtype == i32 || dtype == i64; }

uint64_t bits_of(DType dtype, double value) {
  if (dtype == f64) return std::bit_cast<uint64_t>(value);
  if (dtype.is_float()) return format_of(dtype).encode(value);
  if (dtype == boolean) return value == 0 ? 0 : 1;
  return static_cast<uint64_t>(static_cast<int64_t>(value));
}

}  // namespace

double decode(DType dtype, const uint8_t* element) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, dtype.size());
  if (dtype == f64) return std::bit_cast<double>(bits);
  if (dtype.is_float()) return format_of(dtype).decode(bits);
  if (!is_signed_integer(dtype)) return static_cast<double>(bits);
  const int64_t unused_bits = 64 - 8 * dtype.size();
  return static_cast<double>(static_cast<int64_t>(bits << unused_bits) >> unused_bits);
}

void encode(DType dtype, double value, uint8_t* element) {
  if (dtype == c64 || dtype == c128) {
    std::memset(element, 0, dtype.size());
    dtype = dtype == c64 ? f32 : f64;
  }
  const uint64_t bits = bits_of(dtype, value);
  std::memcpy(element, &bits, dtype.size());
}

Bytes encode(DType dtype, double value) {
  Bytes element(dtype.size());
  encode(dtype, value, element.data());
  return element;
}

Array array_of(DType dtype, const Shape& shape, const std::vector<double>& values) {
  Bytes element(dtype.size());
  return generate(dtype, shape, [&](const Shape& index) {
    encode(dtype, values.at(row_major_position(index, shape)), element.data());
    return element.data();
  });
}

std::vector<double> values_of(const Array& x) {
  std::vector<double> values;
  for_each_index(x.shape, [&](const Shape& index) { values.push_back(decode(x.dtype, x.at(index))); });
  return values;
}

Array astype(const Array& x, DType dtype) {
  if (dtype == x.dtype) return x;
  return array_of(dtype, x.shape, values_of(x));
}

}  // namespace restride::reference
