// What the emulator uses for the conversion instructions of a GPU.
#include <cmath>

#include "cuda/kernel/portable.h"

namespace restride::cuda {

float from_half(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t magnitude = bits & 0x7fffU;
  if (magnitude >= 0x7c00) return bits_as<float>(sign | magnitude << 13 | 0x7f800000);
  return bits_as<float>(sign | magnitude << 13) * 0x1p112F;
}

uint16_t to_half(float value) {
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  const float size = std::fabs(value);
  if (std::isnan(value)) return 0x7fff;
  if (size >= 65520) return sign | 0x7c00;
  if (size < 0x1p-14F) return sign | std::lrint(size * 0x1p24F);
  const uint32_t bits = bits_as<uint32_t>(size * 0x1p-112F);
  return sign | (bits + 0xfff + (bits >> 13 & 1)) >> 13;
}

uint16_t to_bfloat(float value) {
  const auto bits = bits_as<uint32_t>(value);
  return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

}  // namespace restride::cuda
