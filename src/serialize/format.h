// The vocabulary of stored plans, which docs/scaling-out.md specifies. Stored plans must open in every later
// release: a number here never changes its meaning, and a new one needs a new version.
#pragma once

#include <cstdint>
#include <string_view>

#include "restride/dtype.h"

namespace restride::format {

inline constexpr std::string_view kMagic = "restride plan\n";
inline constexpr size_t kChecksumBytes = 8;

enum class Record : uint8_t {
  input = 0,
  captured = 1,
  constant = 2,
  reshape = 3,
  transpose = 4,
  remap = 5,
  concat = 6,
  cast = 7,
};

/// A type is stored as its place here, so that `TypeCode` is free to change.
inline constexpr TypeCode kTypes[] = {TypeCode::opaque, TypeCode::boolean, TypeCode::i8,  TypeCode::i16,
                                      TypeCode::i32,    TypeCode::i64,     TypeCode::u8,  TypeCode::u16,
                                      TypeCode::u32,    TypeCode::u64,     TypeCode::f16, TypeCode::bf16,
                                      TypeCode::f32,    TypeCode::f64,     TypeCode::c64, TypeCode::c128};

/// 64-bit FNV-1a.
constexpr uint64_t checksum(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3U;
  return hash;
}

}  // namespace restride::format
