// Elements on their way through registers. Each cast rounds once, to nearest even.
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

RESTRIDE_KERNEL uint32_t size_of(Number type) {
  constexpr uint64_t kSizes = 0x84224214210;  // a digit for each type, from the right
  return kSizes >> 4 * static_cast<uint32_t>(type) & 15;
}

/// The bits of a `GatherBatch`. `Bits` holds the widest of their types. The choice of types is the same for
/// all threads, and made once for the batch.
template <class Bits>
class Elements {
 public:
  template <class Machine>
  RESTRIDE_KERNEL static void cast_batch(Machine& machine, Casts casts, const GatherBatch& batch,
                                         uint32_t at) {
    Elements elements;
    by_size(casts.first(), [&](auto zero) { elements.read<decltype(zero)>(machine, batch); });
    RESTRIDE_KEEP_LOOP
    for (; casts.rest().numbers != 0; casts = casts.rest())
      elements.cast(casts.first(), casts.rest().first());
    by_size(casts.first(), [&](auto zero) { elements.write<decltype(zero)>(machine, at); });
  }

  template <class Stored, class Machine>
  RESTRIDE_KERNEL void read(Machine& machine, const GatherBatch& batch) {
    RESTRIDE_UNROLL
    for (uint32_t i = 0; i < kCount; ++i) {
      const uint32_t from = batch.from[i];
      if constexpr (sizeof(Stored) == 8) {
        bits_[i] = uint64_t{machine.template shared<uint32_t>(from ^ kLane)} << 32 |
                   machine.template shared<uint32_t>(from);
      } else {
        bits_[i] = machine.template shared<Stored>(from);
      }
    }
  }

  /// Each lane, or each wider element, lies one warp's worth after the last.
  template <class Stored, class Machine>
  RESTRIDE_KERNEL void write(Machine& machine, uint32_t at) const {
    constexpr uint32_t kPerLane = sizeof(Stored) < kLane ? kLane / sizeof(Stored) : 1;
    RESTRIDE_UNROLL
    for (uint32_t i = 0; i < kCount; i += kPerLane) {
      const uint32_t to = at + i * sizeof(Stored) * kWarp;
      if constexpr (kPerLane == 4) {
        machine.share(to, pick_bytes(pick_bytes(bits_[i], bits_[i + 1], 0x40),
                                     pick_bytes(bits_[i + 2], bits_[i + 3], 0x40), 0x5410));
      } else if constexpr (kPerLane == 2) {
        machine.share(to, pick_bytes(bits_[i], bits_[i + 1], 0x5410));
      } else {
        machine.share(to, static_cast<Stored>(bits_[i]));
      }
    }
  }

 private:
  static constexpr uint32_t kCount = GatherBatch::kCount;
  static constexpr bool kHasDoubles = sizeof(Bits) == 8;

  template <class Visit>
  RESTRIDE_KERNEL static void by_size(Number type, Visit visit) {
    switch (size_of(type)) {
      case 1: return visit(uint8_t{});
      case 2: return visit(uint16_t{});
      case 4: return visit(uint32_t{});
      default: return visit(Bits{});
    }
  }

  template <class From, class Convert>
  RESTRIDE_KERNEL void map(Convert convert) {
    RESTRIDE_UNROLL
    for (Bits& bits : bits_) bits = bits_of(convert(static_cast<From>(bits)));
  }
  RESTRIDE_KERNEL static uint32_t bits_of(uint16_t value) { return value; }
  RESTRIDE_KERNEL static uint32_t bits_of(float value) { return bits_as<uint32_t>(value); }
  RESTRIDE_KERNEL static uint64_t bits_of(double value) { return bits_as<uint64_t>(value); }

  RESTRIDE_KERNEL void cast(Number from, Number to) {
    if constexpr (kHasDoubles) {
      if (to == Number::f64) return to_doubles(from);
      // The 13 bits left are few enough to stay exact among the subnormal floats that bfloat16 tells apart.
      if (from == Number::f64) {
        map<uint64_t>([&](uint64_t x) {
          return static_cast<float>(bits_as<double>(to == Number::f32 ? x : round_to_odd<40>(x)));
        });
      }
    }
    to_floats(from, to);
    if (to == Number::f16) map<uint32_t>([](uint32_t x) { return to_half(bits_as<float>(x)); });
    if (to == Number::bf16) map<uint32_t>([](uint32_t x) { return to_bfloat(bits_as<float>(x)); });
  }

  RESTRIDE_KERNEL void to_doubles(Number from) {
    if (from == Number::i32) return map<int32_t>([](double x) { return x; });
    if (from == Number::u32) return map<uint32_t>([](double x) { return x; });
    to_floats(from, Number::f32);
    map<uint32_t>([](uint32_t x) -> double { return bits_as<float>(x); });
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
      default: return;
    }
  }

  Bits bits_[kCount];
};

}  // namespace restride::cuda
