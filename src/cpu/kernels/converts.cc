// Casts to the float types. Each rounds once, to nearest even, as NumPy and ml_dtypes do.
#include "cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/converts.cc"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

template <class T, class D>
HWY_INLINE hn::Vec<hn::Rebind<T, D>> load_as(D /*lanes*/, const std::byte* at) {
  const hn::Rebind<T, D> typed;
  return hn::BitCast(
      typed, hn::LoadU(hn::Repartition<uint8_t, decltype(typed)>(), reinterpret_cast<const uint8_t*>(at)));
}

template <class T, class D>
HWY_INLINE void store_as(D /*lanes*/, std::byte* at, hn::Vec<hn::Rebind<T, D>> value) {
  const hn::Repartition<uint8_t, hn::Rebind<T, D>> bytes;
  hn::StoreU(hn::BitCast(bytes, value), bytes, reinterpret_cast<uint8_t*>(at));
}

// Drops the low bits but sets the lowest kept one if any was set. Rounding that again, to at least two bits
// fewer, gives what one rounding would have.
template <int kDropped, class D>
HWY_INLINE hn::Vec<D> round_to_odd(D d, hn::Vec<D> bits) {
  const auto low = hn::Set(d, (hn::TFromD<D>{1} << kDropped) - 1);
  return hn::AndNot(low, hn::Or(bits, hn::Add(hn::And(bits, low), low)));
}

// Without F16C, Highway 1.0.3 neither rounds half floats nor knows their infinity.
#if HWY_TARGET == HWY_SSSE3
template <class F>
HWY_INLINE hn::Vec<F> load_half(F f, const std::byte* at) {
  const hn::RebindToSigned<F> i;
  const auto bits = hn::PromoteTo(i, load_as<uint16_t>(f, at));
  const auto magnitude = hn::And(bits, hn::Set(i, 0x7fff));
  const auto bias =
      hn::IfThenElse(hn::Gt(magnitude, hn::Set(i, 0x7bff)), hn::Set(i, 224 << 23), hn::Set(i, 112 << 23));
  const auto normal = hn::Add(hn::ShiftLeft<13>(magnitude), bias);
  const auto subnormal = hn::BitCast(i, hn::Mul(hn::ConvertTo(f, magnitude), hn::Set(f, 0x1p-24F)));
  const auto sign = hn::ShiftLeft<16>(hn::Xor(bits, magnitude));
  return hn::BitCast(f,
                     hn::Or(sign, hn::IfThenElse(hn::Lt(magnitude, hn::Set(i, 0x400)), subnormal, normal)));
}

template <class F>
HWY_INLINE void store_half(F f, std::byte* at, hn::Vec<F> value) {
  const hn::RebindToSigned<F> i;
  const auto magnitude = hn::BitCast(i, hn::Abs(value));
  const auto is_odd = hn::And(hn::ShiftRight<13>(magnitude), hn::Set(i, 1));
  const auto normal =
      hn::ShiftRight<13>(hn::Add(hn::Add(magnitude, hn::Set(i, 0xfff - (112 << 23))), is_odd));
  const auto subnormal = hn::NearestInt(hn::Mul(hn::Abs(value), hn::Set(f, 0x1p24F)));
  auto bits = hn::IfThenElse(hn::Lt(magnitude, hn::Set(i, 113 << 23)), subnormal,
                             hn::Min(normal, hn::Set(i, 0x7c00)));
  bits = hn::IfThenElse(hn::RebindMask(i, hn::IsNaN(value)), hn::Set(i, 0x7e00), bits);
  const auto sign = hn::And(hn::ShiftRight<16>(hn::BitCast(i, value)), hn::Set(i, 0x8000));
  store_as<uint16_t>(f, at, hn::DemoteTo(hn::Rebind<uint16_t, F>(), hn::Or(sign, bits)));
}
#else
template <class F>
HWY_INLINE hn::Vec<F> load_half(F f, const std::byte* at) {
  return hn::PromoteTo(f, load_as<hwy::float16_t>(f, at));
}

template <class F>
HWY_INLINE void store_half(F f, std::byte* at, hn::Vec<F> value) {
  store_as<hwy::float16_t>(f, at, hn::DemoteTo(hn::Rebind<hwy::float16_t, F>(), value));
}
#endif

template <class F>
HWY_INLINE void store_bfloat(F f, std::byte* at, hn::Vec<F> value) {
  const hn::RebindToUnsigned<F> u;
  const auto bits = hn::BitCast(u, value);
  const auto rounded =
      hn::Add(hn::Add(bits, hn::Set(u, 0x7fff)), hn::And(hn::ShiftRight<16>(bits), hn::Set(u, 1)));
  const auto kept =
      hn::IfThenElse(hn::RebindMask(u, hn::IsNaN(value)), hn::Or(bits, hn::Set(u, 1 << 22)), rounded);
  const auto high = hn::BitCast(hn::RebindToSigned<F>(), hn::ShiftRight<16>(kept));
  store_as<uint16_t>(f, at, hn::DemoteTo(hn::Rebind<uint16_t, F>(), high));
}

// Floats that round to `To` as the elements themselves would.
template <class From, class To, class F>
HWY_INLINE hn::Vec<F> load_floats(F f, const std::byte* at) {
  const hn::RebindToSigned<F> i;
  if constexpr (std::is_same_v<From, hwy::float16_t>) {
    return load_half(f, at);
  } else if constexpr (std::is_same_v<From, hwy::bfloat16_t>) {
    return hn::BitCast(f, hn::ShiftLeft<16>(hn::PromoteTo(i, load_as<uint16_t>(f, at))));
  } else if constexpr (std::is_same_v<From, float>) {
    return load_as<float>(f, at);
  } else if constexpr (std::is_same_v<From, double>) {
    auto bits = load_as<uint64_t>(f, at);
    // The 13 bits left are few enough to stay exact among the subnormal floats that bfloat16 tells apart.
    if constexpr (sizeof(To) == 2) bits = round_to_odd<40>(hn::Rebind<uint64_t, F>(), bits);
    return hn::DemoteTo(f, hn::BitCast(hn::Rebind<double, F>(), bits));
  } else if constexpr (sizeof(From) < 4) {
    return hn::ConvertTo(f, hn::PromoteTo(i, load_as<From>(f, at)));
  } else {
    const auto integers = load_as<From>(f, at);
    const auto nearest = hn::ConvertTo(f, integers);
    if constexpr (!std::is_same_v<To, hwy::bfloat16_t>) return nearest;
    const auto odd = hn::ConvertTo(f, round_to_odd<8>(hn::Rebind<From, F>(), integers));
    return hn::IfThenElse(hn::Lt(hn::Abs(nearest), hn::Set(f, 0x1p24F)), nearest, odd);
  }
}

template <class From, class To, class F>
HWY_INLINE void convert_vector(F f, std::byte* dst, const std::byte* src) {
  if constexpr (std::is_same_v<To, double>) {
    const hn::Rebind<double, F> d;
    if constexpr (std::is_same_v<From, int32_t>) {
      store_as<double>(f, dst, hn::PromoteTo(d, load_as<int32_t>(f, src)));
    } else if constexpr (std::is_same_v<From, uint32_t>) {
      const auto centred = hn::Xor(load_as<int32_t>(f, src), hn::SignBit(hn::RebindToSigned<F>()));
      store_as<double>(f, dst, hn::Add(hn::PromoteTo(d, centred), hn::Set(d, 0x1p31)));
    } else {
      store_as<double>(f, dst, hn::PromoteTo(d, load_floats<From, To>(f, src)));
    }
  } else if constexpr (std::is_same_v<To, float>) {
    store_as<float>(f, dst, load_floats<From, To>(f, src));
  } else if constexpr (std::is_same_v<To, hwy::float16_t>) {
    store_half(f, dst, load_floats<From, To>(f, src));
  } else {
    store_bfloat(f, dst, load_floats<From, To>(f, src));
  }
}

template <class From, class To, int64_t kCount = kWidth / std::max<int64_t>({sizeof(From), sizeof(To), 4})>
void convert(std::byte* dst, const std::byte* src, int64_t elements) {
  constexpr int64_t kFrom = sizeof(From), kTo = sizeof(To);
  const hn::FixedTag<float, kCount> f;
  if (elements < kCount) {
    if constexpr (kCount > 4) {
      convert<From, To, 4>(dst, src, elements);
    } else if (elements > 0) {
      alignas(kLine) std::byte from[kCount * kFrom] = {}, to[kCount * kTo];
      copy_short<kCount * kFrom / 2>(from, src, elements * kFrom);
      convert_vector<From, To>(f, to, from);
      copy_short<kCount * kTo / 2>(dst, to, elements * kTo);
    }
    return;
  }
  const int64_t last = elements - kCount;
  for (int64_t i = 0; i < last; i += kCount) convert_vector<From, To>(f, dst + i * kTo, src + i * kFrom);
  convert_vector<From, To>(f, dst + last * kTo, src + last * kFrom);
}

template <class From, class To>
Convert unless_same() {
  if constexpr (std::is_same_v<From, To>) {
    return nullptr;
  } else {
    return convert<From, To>;
  }
}

template <class From>
Convert convert_from(TypeCode to) {
  switch (to) {
    case TypeCode::f16: return unless_same<From, hwy::float16_t>();
    case TypeCode::bf16: return unless_same<From, hwy::bfloat16_t>();
    case TypeCode::f32: return unless_same<From, float>();
    case TypeCode::f64: return unless_same<From, double>();
    default: return nullptr;
  }
}

Convert convert_between(TypeCode from, TypeCode to) {
  switch (from) {
    case TypeCode::i8: return convert_from<int8_t>(to);
    case TypeCode::i16: return convert_from<int16_t>(to);
    case TypeCode::i32: return convert_from<int32_t>(to);
    case TypeCode::u8: return convert_from<uint8_t>(to);
    case TypeCode::u16: return convert_from<uint16_t>(to);
    case TypeCode::u32: return convert_from<uint32_t>(to);
    case TypeCode::f16: return convert_from<hwy::float16_t>(to);
    case TypeCode::bf16: return convert_from<hwy::bfloat16_t>(to);
    case TypeCode::f32: return convert_from<float>(to);
    case TypeCode::f64: return convert_from<double>(to);
    default: return nullptr;
  }
}

void install(Kernels& kernels) { kernels.convert = convert_between; }

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {
const Installers kInstallConverts = RESTRIDE_PER_TARGET(install);
}
#endif
