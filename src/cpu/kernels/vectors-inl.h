// Byte vectors, and the few instructions that Highway 1.0.3 has no name for. Included once for each target.
#if defined(RESTRIDE_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RESTRIDE_VECTORS_INL_H
#undef RESTRIDE_VECTORS_INL_H
#else
#define RESTRIDE_VECTORS_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstring>

#include "cpu/kernels/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int kWidth = HWY_MAX_BYTES;

template <int kBytes>
using Bytes = hn::FixedTag<uint8_t, kBytes>;
template <int kBytes>
using Vector = hn::Vec<Bytes<kBytes>>;

template <int kBytes>
HWY_INLINE Vector<kBytes> load(const void* at) {
  return hn::LoadU(Bytes<kBytes>(), static_cast<const uint8_t*>(at));
}

template <int kBytes>
HWY_INLINE void store(void* at, Vector<kBytes> value) {
  hn::StoreU(value, Bytes<kBytes>(), static_cast<uint8_t*>(at));
}

template <class Pointer>
HWY_INLINE void keep_in_register(Pointer& pointer) {
  asm volatile("" : "+r"(pointer));
}

/// Hides where pointers came from. Compilers would work out the addresses of a whole unrolled loop ahead of
/// it, only to spill them.
template <class... Pointers>
HWY_INLINE void keep_in_registers(Pointers&... pointers) {
  (keep_in_register(pointers), ...);
}

template <int kBytes>
HWY_INLINE void copy_exactly(std::byte* dst, const std::byte* src) {
  if constexpr (kBytes < kLane) {
    std::memcpy(dst, src, kBytes);
  } else {
    store<kBytes>(dst, load<kBytes>(src));
  }
}

/// For kBytes <= length <= 2 * kBytes: two moves that may overlap.
template <int kBytes>
HWY_INLINE void copy_ends(std::byte* dst, const std::byte* src, int64_t length) {
  copy_exactly<kBytes>(dst, src);
  copy_exactly<kBytes>(dst + length - kBytes, src + length - kBytes);
}

/// For 1 <= length <= 2 * kBytes.
template <int kBytes>
HWY_INLINE void copy_short(std::byte* dst, const std::byte* src, int64_t length) {
  if constexpr (kBytes == 1) {
    copy_ends<1>(dst, src, length);
  } else if (length >= kBytes) {
    copy_ends<kBytes>(dst, src, length);
  } else {
    copy_short<kBytes / 2>(dst, src, length);
  }
}

/// For length >= kWidth. The stores between the first and the last are aligned.
HWY_INLINE void copy_long(std::byte* dst, const std::byte* src, int64_t length) {
  copy_exactly<kWidth>(dst, src);
  int64_t at = kWidth - static_cast<int64_t>(reinterpret_cast<uintptr_t>(dst) % kWidth);
  for (; at + 2 * kWidth < length; at += 2 * kWidth) {
    copy_exactly<kWidth>(dst + at, src + at);
    copy_exactly<kWidth>(dst + at + kWidth, src + at + kWidth);
  }
  if (at + kWidth < length) copy_exactly<kWidth>(dst + at, src + at);
  copy_exactly<kWidth>(dst + length - kWidth, src + length - kWidth);
}

HWY_INLINE void copy_any(std::byte* dst, const std::byte* src, int64_t length) {
  if (length <= kLane) {
    copy_short<kLane / 2>(dst, src, length);
  } else if (length <= 2 * kWidth) {
    copy_short<kWidth>(dst, src, length);
  } else {
    copy_long(dst, src, length);
  }
}

enum class Fit { exact, two_moves, longer };

template <int kBytes, Fit kFit>
HWY_INLINE void copy_fitted(std::byte* dst, const std::byte* src, int64_t length) {
  if constexpr (kFit == Fit::exact) copy_exactly<kBytes>(dst, src);
  if constexpr (kFit == Fit::two_moves) copy_ends<kBytes>(dst, src, length);
  if constexpr (kFit == Fit::longer) copy_long(dst, src, length);
}

/// Calls `choose<kBytes, kFit>()` with the way to copy `length` bytes.
template <int kBytes = kWidth, class Choose>
auto with_fit(int64_t length, Choose choose) {
  if constexpr (kBytes > 1) {
    if (length < kBytes) return with_fit<kBytes / 2>(length, choose);
  }
  if (length > int64_t{2} * kWidth) return choose.template operator()<kWidth, Fit::longer>();
  if (length == kBytes) return choose.template operator()<kBytes, Fit::exact>();
  return choose.template operator()<kBytes, Fit::two_moves>();
}

/// Touches only the first `count` bytes, 1 or more. The other lanes are unspecified.
template <int kBytes>
HWY_INLINE Vector<kBytes> load_first(const std::byte* at, int count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  alignas(kBytes) std::byte padded[kBytes] = {};
  copy_short<kBytes / 2>(padded, at, count);
  return load<kBytes>(padded);
#else
  return hn::MaskedLoad(hn::FirstN(Bytes<kBytes>(), count), Bytes<kBytes>(),
                        reinterpret_cast<const uint8_t*>(at));
#endif
}

// A permute policy merges into `column` the granules of `window` that `index` and `mask` select.

/// Any bytes of a 16-byte window, which is loaded into each lane. An index with its top bit set gives zero.
template <int kColumnBytes>
struct LanePermute {
  static constexpr int kBytes = kColumnBytes, kWindowBytes = kLane, kGranule = 1;
  static constexpr uint8_t kUnselected = 0x80;
  static HWY_INLINE Vector<kBytes> merge(Vector<kBytes> column, Vector<kBytes> window, Vector<kBytes> index,
                                         uint64_t /*mask*/) {
    return hn::Or(column, hn::TableLookupBytesOr0(window, index));
  }
};

#if HWY_TARGET == HWY_AVX3_DL
struct WidePermute {
  static constexpr int kBytes = 64, kWindowBytes = kBytes, kGranule = 1;
  static constexpr uint8_t kUnselected = 0;
  static HWY_INLINE Vector<64> merge(Vector<64> column, Vector<64> window, Vector<64> index, uint64_t mask) {
    return {_mm512_mask_permutexvar_epi8(column.raw, mask, index.raw, window.raw)};
  }
  static HWY_INLINE Vector<64> permute(Vector<64> window, Vector<64> index) {
    return {_mm512_permutexvar_epi8(index.raw, window.raw)};
  }
};
#elif HWY_TARGET == HWY_AVX3
struct WidePermute {
  static constexpr int kBytes = 64, kWindowBytes = kBytes, kGranule = 2;
  static constexpr uint8_t kUnselected = 0;
  static HWY_INLINE Vector<64> merge(Vector<64> column, Vector<64> window, Vector<64> index, uint64_t mask) {
    return {_mm512_mask_permutexvar_epi16(column.raw, static_cast<__mmask32>(mask), index.raw, window.raw)};
  }
  static HWY_INLINE Vector<64> permute(Vector<64> window, Vector<64> index) {
    return {_mm512_permutexvar_epi16(index.raw, window.raw)};
  }
};
#elif HWY_TARGET == HWY_AVX2
/// The permute ignores the top bit of an index, so that bit can steer the blend.
struct WidePermute {
  static constexpr int kBytes = 32, kWindowBytes = kBytes, kGranule = 4;
  static constexpr uint8_t kUnselected = 0x80;
  static HWY_INLINE Vector<32> merge(Vector<32> column, Vector<32> window, Vector<32> index,
                                     uint64_t /*mask*/) {
    return {_mm256_blendv_epi8(_mm256_permutevar8x32_epi32(window.raw, index.raw), column.raw, index.raw)};
  }
};
#endif

/// Rewrites a window's byte indices and byte mask for a policy.
template <class Permute>
void encode(Window& window) {
  constexpr int kGranule = Permute::kGranule;
  if constexpr (kGranule > 1 || Permute::kUnselected != 0) {
    uint64_t mask = 0;
    for (int at = 0; at < Permute::kBytes; at += kGranule) {
      const uint64_t is_selected = window.mask >> at & 1;
      mask |= is_selected << at / kGranule;
      std::memset(&window.index.bytes[at],
                  is_selected != 0 ? window.index.bytes[at] / kGranule : Permute::kUnselected, kGranule);
    }
    window.mask = mask;
  }
}

/// Transposes a square of 16-byte lanes, held one row in each vector.
template <int kBytes>
HWY_INLINE void transpose_lanes(Vector<kBytes>* rows) {
  if constexpr (kBytes == 32) {
    const Vector<kBytes> first = hn::ConcatLowerLower(Bytes<kBytes>(), rows[1], rows[0]);
    rows[1] = hn::ConcatUpperUpper(Bytes<kBytes>(), rows[1], rows[0]);
    rows[0] = first;
  }
#if HWY_MAX_BYTES == 64
  if constexpr (kBytes == 64) {
    constexpr int kEven = 0x88, kOdd = 0xdd;
    for (int round = 0; round < 2; ++round) {
      const __m512i a = rows[0].raw, b = rows[1].raw, c = rows[2].raw, d = rows[3].raw;
      rows[0].raw = _mm512_shuffle_i64x2(a, b, kEven);
      rows[1].raw = _mm512_shuffle_i64x2(c, d, kEven);
      rows[2].raw = _mm512_shuffle_i64x2(a, b, kOdd);
      rows[3].raw = _mm512_shuffle_i64x2(c, d, kOdd);
    }
  }
#endif
}

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
