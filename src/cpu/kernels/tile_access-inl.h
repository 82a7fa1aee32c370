// How a register tile's vectors get to and from memory. Included once for each target.
#if defined(RESTRIDE_TILE_ACCESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RESTRIDE_TILE_ACCESS_INL_H
#undef RESTRIDE_TILE_ACCESS_INL_H
#else
#define RESTRIDE_TILE_ACCESS_INL_H
#endif

#include "cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {

template <int kBytes>
struct Plain {
  explicit Plain(const Patch& /*patch*/) {}
  HWY_INLINE Vector<kBytes> read(const std::byte* at) const { return load<kBytes>(at); }
  HWY_INLINE void write(std::byte* at, Vector<kBytes> value) const { store<kBytes>(at, value); }
};

struct PastCache : Plain<kWidth> {
  using Plain::Plain;
  static HWY_INLINE void write(std::byte* at, Vector<kWidth> value) {
    hn::Stream(value, Bytes<kWidth>(), reinterpret_cast<uint8_t*>(at));
  }
};

#if HWY_MAX_BYTES == 64
// For rows that are shorter than a lane.
class PartOfLane {
 public:
  explicit PartOfLane(const Patch& patch)
      : used_(hn::FirstN(Bytes<kLane>(), patch.elements * patch.element_size)) {}
  HWY_INLINE void write(std::byte* at, Vector<kLane> value) const {
    hn::BlendedStore(value, used_, Bytes<kLane>(), reinterpret_cast<uint8_t*>(at));
  }

 private:
  hn::Mask<Bytes<kLane>> used_;
};

// Elements of odd sizes, such as RGB pixels, are spread over slots of kSize bytes while in registers.
template <int kSize>
class Spread {
 public:
  explicit Spread(const Patch& patch)
      : used_(hn::FirstN(Bytes<kWidth>(), kWidth / kSize * patch.element_size)),
        spread_(load<kWidth>(&patch.indices[0])),
        packed_(load<kWidth>(&patch.indices[1])) {}

  HWY_INLINE Vector<kWidth> read(const std::byte* at) const {
    return WidePermute::permute(hn::MaskedLoad(used_, Bytes<kWidth>(), reinterpret_cast<const uint8_t*>(at)),
                                spread_);
  }
  HWY_INLINE void write(std::byte* at, Vector<kWidth> value) const {
    hn::BlendedStore(WidePermute::permute(value, packed_), used_, Bytes<kWidth>(),
                     reinterpret_cast<uint8_t*>(at));
  }

 private:
  hn::Mask<Bytes<kWidth>> used_;
  Vector<kWidth> spread_, packed_;
};
#endif

// The same without masks or a wide permute, for elements of three quarters of a slot: 12 bytes in each lane.
template <int kSize, int kBytes>
class SpreadInLanes {
 public:
  explicit SpreadInLanes(const Patch& /*patch*/) {
    static constexpr std::array<VectorBytes, 2> kIndices = indices();
    spread_ = load<kBytes>(&kIndices[0]);
    packed_ = load<kBytes>(&kIndices[1]);
  }

  HWY_INLINE Vector<kBytes> read(const std::byte* at) const {
    const Bytes<kBytes> bytes;
    if constexpr (kBytes == kLane) {
      const auto last = hn::ZeroExtendVector(Bytes<8>(), load<4>(at + 8));
      return hn::TableLookupBytes(hn::Combine(bytes, last, load<8>(at)), spread_);
    } else {
      return hn::TableLookupBytes(hn::Combine(bytes, load<kLane>(at + 2 * kUsed - kLane), load<kLane>(at)),
                                  spread_);
    }
  }

  HWY_INLINE void write(std::byte* at, Vector<kBytes> value) const {
    value = hn::TableLookupBytes(value, packed_);
    if constexpr (kBytes == kLane) {
      write_lane(at, value);
    } else {
      store<kLane>(at, hn::LowerHalf(Bytes<kLane>(), value));
      write_lane(at + kUsed, hn::UpperHalf(Bytes<kLane>(), value));
    }
  }

 private:
  static constexpr int kUsed = 12;

  static constexpr std::array<VectorBytes, 2> indices() {
    VectorBytes spread{}, packed{};
    for (int lane = 0; lane < kBytes; lane += kLane) {
      for (int at = 0; at < kUsed; ++at) {
        const int place = at + at / (kSize * 3 / 4) * (kSize / 4);
        spread.bytes[lane + place] = static_cast<uint8_t>(lane == 0 ? at : at + kLane - kUsed);
        packed.bytes[lane + at] = static_cast<uint8_t>(place);
      }
    }
    return {spread, packed};
  }

  static HWY_INLINE void write_lane(std::byte* at, Vector<kLane> lane) {
    store<8>(at, hn::LowerHalf(Bytes<8>(), lane));
    store<4>(at + 8, hn::LowerHalf(Bytes<4>(), hn::UpperHalf(Bytes<8>(), lane)));
  }

  Vector<kBytes> spread_, packed_;
};

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
