// Casts between the two stages of a tile. Each rounds once, to nearest even.
#pragma once

#include "cuda/kernel/tables.h"

namespace restride::cuda {

/// Drops the low bits but sets the lowest kept one if any was set, so that rounding again does no harm.
template <int kDropped, class Bits>
RESTRIDE_KERNEL Bits round_to_odd(Bits bits) {
  constexpr Bits kLow = (Bits{1} << kDropped) - 1;
  return (bits | ((bits & kLow) + kLow)) & ~kLow;
}

/// A float that rounds to bfloat16 as the integer would.
template <class Integer>
RESTRIDE_KERNEL float ready_for_bfloat(uint32_t bits) {
  const auto nearest = static_cast<float>(static_cast<Integer>(bits));
  if (nearest > -0x1p24F && nearest < 0x1p24F) return nearest;
  return static_cast<float>(static_cast<Integer>(round_to_odd<8>(bits)));
}

/// The bits of a few elements. The choice of types is the same for all threads, and made once for all of
/// these.
class Elements {
 public:
  static constexpr uint32_t kCount = 8;

  /// Casts the `group`th few elements of one stage into the other.
  template <class Machine>
  RESTRIDE_KERNEL static void cast_group(Machine& machine, uint64_t casts, uint32_t group,
                                         uint32_t from_stage, uint32_t to_stage) {
    Elements elements;
    by_size(first_of(casts), [&](auto zero) { elements.read<decltype(zero)>(machine, from_stage, group); });
    RESTRIDE_KEEP_LOOP
    for (; casts >> 4 != 0; casts >>= 4) elements.cast(first_of(casts), first_of(casts >> 4));
    by_size(first_of(casts), [&](auto zero) { elements.write<decltype(zero)>(machine, to_stage, group); });
  }

  RESTRIDE_KERNEL static uint32_t source_size(uint64_t casts) {
    uint32_t size = 0;
    by_size(first_of(casts), [&](auto zero) { size = sizeof zero; });
    return size;
  }

 private:
  RESTRIDE_KERNEL static Number first_of(uint64_t casts) { return static_cast<Number>(casts % 16); }

  template <class Visit>
  RESTRIDE_KERNEL static void by_size(Number type, Visit visit) {
    if (type == Number::f64) return visit(uint64_t{});
    if (type == Number::f32 || type == Number::i32 || type == Number::u32) return visit(uint32_t{});
    if (type == Number::i8 || type == Number::u8) return visit(uint8_t{});
    visit(uint16_t{});
  }

  template <class Bits, class Machine>
  RESTRIDE_KERNEL void read(Machine& machine, uint32_t stage, uint32_t group) {
    const uint32_t at = stage + skewed(group * kCount * sizeof(Bits));
    uint32_t lanes[kCount * sizeof(Bits) / 4];
    RESTRIDE_UNROLL
    for (uint32_t i = 0; i < sizeof lanes / 4; ++i) lanes[i] = machine.template shared<uint32_t>(at + 4 * i);
    RESTRIDE_UNROLL
    for (uint32_t i = 0; i < kCount; ++i) {
      bits_[i] = static_cast<Bits>(lanes[i * sizeof(Bits) / 4] >> i * sizeof(Bits) % 4 * 8);
      if constexpr (sizeof(Bits) == 8) bits_[i] |= uint64_t{lanes[2 * i + 1]} << 32;
    }
  }

  template <class Bits, class Machine>
  RESTRIDE_KERNEL void write(Machine& machine, uint32_t stage, uint32_t group) const {
    const uint32_t at = stage + skewed(group * kCount * sizeof(Bits));
    RESTRIDE_UNROLL
    for (uint32_t i = 0; i < kCount * sizeof(Bits) / 4; ++i) {
      if constexpr (sizeof(Bits) == 2) {
        machine.share(at + 4 * i, pick_bytes(bits_[2 * i], bits_[2 * i + 1], 0x5410));
      } else if constexpr (sizeof(Bits) >= 4) {
        machine.share(at + 4 * i,
                      static_cast<uint32_t>(bits_[4 * i / sizeof(Bits)] >> 4 * i % sizeof(Bits) * 8));
      }
    }
  }

  template <class From, class Convert>
  RESTRIDE_KERNEL void map(Convert convert) {
    RESTRIDE_UNROLL
    for (uint64_t& bits : bits_) bits = bits_of(convert(static_cast<From>(bits)));
  }
  RESTRIDE_KERNEL static uint64_t bits_of(uint16_t value) { return value; }
  RESTRIDE_KERNEL static uint64_t bits_of(float value) { return bits_as<uint32_t>(value); }
  RESTRIDE_KERNEL static uint64_t bits_of(double value) { return bits_as<uint64_t>(value); }

  RESTRIDE_KERNEL void cast(Number from, Number to) {
    if (to == Number::f64 && from == Number::i32) return map<int32_t>([](double x) { return x; });
    if (to == Number::f64 && from == Number::u32) return map<uint32_t>([](double x) { return x; });
    to_floats(from, to);
    if (to == Number::f16) map<uint32_t>([](uint32_t x) { return to_half(bits_as<float>(x)); });
    if (to == Number::bf16) map<uint32_t>([](uint32_t x) { return to_bfloat(bits_as<float>(x)); });
    if (to == Number::f64) map<uint32_t>([](uint32_t x) -> double { return bits_as<float>(x); });
  }

  // Floats that round to `to` as the elements themselves would.
  RESTRIDE_KERNEL void to_floats(Number from, Number to) {
    const auto nearest = [](auto x) { return static_cast<float>(x); };
    switch (from) {
      case Number::i8: return map<int8_t>(nearest);
      case Number::i16: return map<int16_t>(nearest);
      case Number::u8:
      case Number::u16: return map<uint16_t>(nearest);
      case Number::i32:
        if (to != Number::bf16) return map<int32_t>(nearest);
        return map<uint32_t>([](uint32_t x) { return ready_for_bfloat<int32_t>(x); });
      case Number::u32:
        if (to != Number::bf16) return map<uint32_t>(nearest);
        return map<uint32_t>([](uint32_t x) { return ready_for_bfloat<uint32_t>(x); });
      case Number::f16: return map<uint16_t>([](uint16_t x) { return from_half(x); });
      case Number::bf16: return map<uint32_t>([](uint32_t x) { return bits_as<float>(x << 16); });
      case Number::f64:
        // The 13 bits left are few enough to stay exact among the subnormal floats that bfloat16 tells apart.
        return map<uint64_t>([&](uint64_t x) {
          return nearest(bits_as<double>(to == Number::f32 ? x : round_to_odd<40>(x)));
        });
      default: return;
    }
  }

  uint64_t bits_[kCount];
};

}  // namespace restride::cuda
