#pragma once

#include <bit>
#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "restride/export.h"

namespace restride {

/// The types whose values the library understands. Anything else moves as `opaque` bytes.
enum class TypeCode : uint8_t {
  boolean,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f16,
  bf16,
  f32,
  f64,
  c64,
  c128,
  opaque
};

/// An element type.
class RESTRIDE_API DType {
 public:
  /// `code` must not be `opaque`.
  constexpr DType(TypeCode code) : size_(size_of(code)), code_(code) {}

  /// A type that is only ever moved: fp8, a datetime, a struct. `tag` tells apart types of one size.
  static DType opaque(int64_t size, uint32_t tag = 0);

  template <class T>
  static constexpr DType of() {
    if constexpr (std::is_same_v<T, bool>) {
      return TypeCode::boolean;
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
      const auto narrowest = static_cast<int>(std::is_signed_v<T> ? TypeCode::i8 : TypeCode::u8);
      return static_cast<TypeCode>(narrowest + std::countr_zero(sizeof(T)));
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
      return sizeof(T) == 4 ? TypeCode::f32 : TypeCode::f64;
    } else if constexpr (std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>) {
      return sizeof(T) == 8 ? TypeCode::c64 : TypeCode::c128;
    } else {
      static_assert(std::is_trivially_copyable_v<T>, "elements are moved as bytes");
      return {TypeCode::opaque, sizeof(T), 0};
    }
  }

  constexpr TypeCode code() const { return code_; }
  constexpr int64_t size() const { return size_; }
  constexpr uint32_t tag() const { return tag_; }
  constexpr bool is_float() const { return code_ >= TypeCode::f16 && code_ <= TypeCode::f64; }
  /// As NumPy spells it: "uint8", "bfloat16"; "opaque12" for 12 opaque bytes.
  std::string name() const;

  friend constexpr bool operator==(const DType&, const DType&) = default;

 private:
  constexpr DType(TypeCode code, int32_t size, uint32_t tag) : size_(size), tag_(tag), code_(code) {}
  static constexpr int32_t size_of(TypeCode code) {
    constexpr int32_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16, 1};
    return sizes[std::to_underlying(code)];
  }

  int32_t size_;
  uint32_t tag_ = 0;
  TypeCode code_;
};

inline constexpr DType boolean = TypeCode::boolean;
inline constexpr DType i8 = TypeCode::i8, i16 = TypeCode::i16, i32 = TypeCode::i32, i64 = TypeCode::i64;
inline constexpr DType u8 = TypeCode::u8, u16 = TypeCode::u16, u32 = TypeCode::u32, u64 = TypeCode::u64;
inline constexpr DType f16 = TypeCode::f16, bf16 = TypeCode::bf16, f32 = TypeCode::f32, f64 = TypeCode::f64;
inline constexpr DType c64 = TypeCode::c64, c128 = TypeCode::c128;

}  // namespace restride
