// Tiles: transposes in registers. Elements are transposed within 16-byte lanes, and then the lanes are.
#include "cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/tiles.cc"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

// Transposes the square of elements in each lane of kLane / kSize vectors.
template <int kSize, int kBytes>
HWY_INLINE void transpose_within_lanes(Vector<kBytes>* rows) {
  if constexpr (kSize < kLane) {
    constexpr int kCount = kLane / kSize;
    const hn::Repartition<hwy::UnsignedFromSize<kSize>, Bytes<kBytes>> elements;
    RESTRIDE_UNROLL for (int round = 1; round < kCount; round *= 2) {
      Vector<kBytes> zipped[kCount];
      RESTRIDE_UNROLL for (int i = 0; i < kCount / 2; ++i) {
        const auto a = hn::BitCast(elements, rows[i]), b = hn::BitCast(elements, rows[i + kCount / 2]);
        zipped[2 * i] = hn::BitCast(Bytes<kBytes>(), hn::InterleaveLower(elements, a, b));
        zipped[2 * i + 1] = hn::BitCast(Bytes<kBytes>(), hn::InterleaveUpper(elements, a, b));
      }
      RESTRIDE_UNROLL for (int i = 0; i < kCount; ++i) rows[i] = zipped[i];
    }
  }
}

// Lane i comes from src[i * kEvery].
template <int kBytes, int kEvery>
HWY_INLINE Vector<kBytes> load_lanes(const std::byte* const* src, int64_t at) {
  if constexpr (kBytes == kLane) {
    return load<kLane>(src[0] + at);
  } else {
    constexpr int kHalf = kBytes / 2;
    return hn::Combine(Bytes<kBytes>(), load_lanes<kHalf, kEvery>(src + kHalf / kLane * kEvery, at),
                       load_lanes<kHalf, kEvery>(src, at));
  }
}

// Lane i goes to rows[i * kEvery].
template <int kBytes, int kEvery>
HWY_INLINE void store_lanes(std::byte* dst, const int64_t* rows, Vector<kBytes> value) {
  if constexpr (kBytes == kLane) {
    store<kLane>(dst + rows[0], value);
  } else {
    constexpr int kHalf = kBytes / 2;
    store_lanes<kHalf, kEvery>(dst, rows, hn::LowerHalf(Bytes<kHalf>(), value));
    store_lanes<kHalf, kEvery>(dst, rows + kHalf / kLane * kEvery, hn::UpperHalf(Bytes<kHalf>(), value));
  }
}

// Reads kIn bytes at each src[i] + at, and writes kOut bytes at each dst + rows[j].
template <int kSize, int kIn, int kOut>
HWY_INLINE void transpose_registers(std::byte* dst, const int64_t* rows, const std::byte* const* src,
                                    int64_t at) {
  constexpr int kCount = kLane / kSize;
  constexpr int kBytes = std::max(kIn, kOut);
  if constexpr (kIn == kOut) {
    // Whole vectors on both sides: a line is touched once, so it may collide in its cache set.
    constexpr int kLanes = kBytes / kLane;
    Vector<kBytes> squares[kLanes][kCount];
    RESTRIDE_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
      RESTRIDE_UNROLL for (int i = 0; i < kCount; ++i) squares[lane][i] =
          load<kBytes>(src[lane * kCount + i] + at);
      transpose_within_lanes<kSize, kBytes>(squares[lane]);
    }
    RESTRIDE_UNROLL for (int i = 0; i < kCount; ++i) {
      Vector<kBytes> lanes[kLanes];
      RESTRIDE_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = squares[lane][i];
      transpose_lanes<kBytes>(lanes);
      RESTRIDE_UNROLL for (int lane = 0; lane < kLanes; ++lane)
          store<kBytes>(dst + rows[lane * kCount + i], lanes[lane]);
    }
  } else {
    // One side is a single lane, so its loads or stores transpose the lanes.
    Vector<kBytes> square[kCount];
    RESTRIDE_UNROLL for (int i = 0; i < kCount; ++i) {
      square[i] = kIn == kLane ? load_lanes<kBytes, kCount>(src + i, at) : load<kBytes>(src[i] + at);
    }
    transpose_within_lanes<kSize, kBytes>(square);
    RESTRIDE_UNROLL for (int i = 0; i < kCount; ++i) {
      if constexpr (kIn == kLane) {
        store<kBytes>(dst + rows[i], square[i]);
      } else {
        store_lanes<kBytes, kCount>(dst, rows + i, square[i]);
      }
    }
  }
}

// Covers the tile with register tiles. The last along each side overlaps its neighbour instead of being
// short.
template <int kSize, int kIn, int kOut>
void transpose_tile(const Tables& tables, Cursor& cursor) {
  const Segment* const elements = tables.segments.data();
  const int64_t* const rows = tables.rows.data();
  const int64_t row_length = std::ssize(tables.segments), row_count = std::ssize(tables.rows);
  const int64_t last_element = row_length - kOut / kSize, last_row = row_count - kIn / kSize;
  const std::byte* src[kMaxTileSide];
  do {
    for (int64_t i = 0; i < cursor.count; ++i) {
      for (int64_t e = 0; e < row_length; ++e) {
        src[e] =
            cursor.src[elements[e].stream] + i * cursor.src_step[elements[e].stream] + elements[e].offset;
      }
      std::byte* const dst = cursor.dst + i * cursor.dst_step;
      for (int64_t next_row = 0; next_row < row_count; next_row += kIn / kSize) {
        const int64_t row = std::min(next_row, last_row);
        for (int64_t next = 0; next < row_length; next += kOut / kSize) {
          const int64_t element = std::min(next, last_element);
          transpose_registers<kSize, kIn, kOut>(dst + element * kSize, rows + row, src + element,
                                                row * kSize);
        }
      }
    }
  } while (cursor.next());
}

template <int kSize>
Kernel tile_of(int64_t out_bytes, int64_t in_bytes) {
  constexpr int kHalf = std::max<int>(kWidth / 2, kLane);
  const int64_t shorter = std::min(in_bytes, out_bytes);
  if (shorter < kLane) return nullptr;
  if (shorter >= kWidth) return transpose_tile<kSize, kWidth, kWidth>;
  if (kHalf > kLane && shorter >= kHalf) return transpose_tile<kSize, kHalf, kHalf>;
  if (out_bytes >= kWidth) return transpose_tile<kSize, kLane, kWidth>;
  if (in_bytes >= kWidth) return transpose_tile<kSize, kWidth, kLane>;
  return transpose_tile<kSize, kLane, kLane>;
}

Kernel tile(int64_t element_size, int64_t row_elements, int64_t rows) {
  const int64_t out_bytes = row_elements * element_size, in_bytes = rows * element_size;
  switch (element_size) {
    case 1: return tile_of<1>(out_bytes, in_bytes);
    case 2: return tile_of<2>(out_bytes, in_bytes);
    case 4: return tile_of<4>(out_bytes, in_bytes);
    case 8: return tile_of<8>(out_bytes, in_bytes);
    case 16: return tile_of<16>(out_bytes, in_bytes);
    default: return nullptr;
  }
}

void install(Kernels& kernels) { kernels.tile = tile; }

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {
const Installers kInstallTiles = RESTRIDE_PER_TARGET(install);
}
#endif
