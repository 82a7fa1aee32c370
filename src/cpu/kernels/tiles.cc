// Tiles: transposes in registers. Elements are transposed within 16-byte lanes, and then the lanes are.
#include "cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/tiles.cc"
#include <hwy/foreach_target.h>

#include "cpu/kernels/tile_access-inl.h"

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

// Lane i comes from sources[i * kEvery].
template <int kBytes, int kEvery>
HWY_INLINE Vector<kBytes> load_lanes(const std::byte* src, const int64_t* sources) {
  if constexpr (kBytes == kLane) {
    return load<kLane>(src + sources[0]);
  } else {
    constexpr int kHalf = kBytes / 2;
    return hn::Combine(Bytes<kBytes>(), load_lanes<kHalf, kEvery>(src, sources + kHalf / kLane * kEvery),
                       load_lanes<kHalf, kEvery>(src, sources));
  }
}

// Lane i goes to rows[i * kEvery].
template <int kBytes, int kEvery, class Access>
HWY_INLINE void store_lanes(const Access& access, std::byte* dst, const int64_t* rows, Vector<kBytes> value) {
  if constexpr (kBytes == kLane) {
    access.write(dst + rows[0], value);
  } else {
    constexpr int kHalf = kBytes / 2;
    store_lanes<kHalf, kEvery>(access, dst, rows, hn::LowerHalf(Bytes<kHalf>(), value));
    store_lanes<kHalf, kEvery>(access, dst, rows + kHalf / kLane * kEvery,
                               hn::UpperHalf(Bytes<kHalf>(), value));
  }
}

// A register tile reads kInElements at each src + sources[i], and writes kOutElements at each dst + rows[j].
// One that reads a single lane writes its last row first: rows that nobody wants lie on top of the last real
// one.

// Whole vectors on both sides: a line is touched once, so it may collide in its cache set.
template <int kSize, int kBytes, class Access = Plain<kBytes>>
struct SquareTile : Access {
  static constexpr int kInElements = kBytes / kSize, kOutElements = kInElements;
  using Access::Access;

  HWY_INLINE void move(std::byte* dst, const int64_t* rows, const std::byte* src,
                       const int64_t* sources) const {
    constexpr int kCount = kLane / kSize, kLanes = kBytes / kLane;
    Vector<kBytes> squares[kLanes][kCount];
    RESTRIDE_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
      RESTRIDE_UNROLL for (int i = 0; i < kCount; ++i) squares[lane][i] =
          this->read(src + sources[lane * kCount + i]);
      transpose_within_lanes<kSize, kBytes>(squares[lane]);
    }
    RESTRIDE_UNROLL for (int n = 0; n < kCount; ++n) {
      const int i = kLanes == 1 ? kCount - 1 - n : n;
      Vector<kBytes> lanes[kLanes];
      RESTRIDE_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = squares[lane][i];
      transpose_lanes<kBytes>(lanes);
      RESTRIDE_UNROLL for (int lane = 0; lane < kLanes;
                           ++lane) this->write(dst + rows[lane * kCount + i], lanes[lane]);
    }
  }
};

// One side is a single lane, so its loads or stores transpose the lanes.
template <int kSize, int kIn, int kOut, class Access = Plain<kLane>>
struct NarrowTile : Access {
  static constexpr int kInElements = kIn / kSize, kOutElements = kOut / kSize;
  using Access::Access;

  HWY_INLINE void move(std::byte* dst, const int64_t* rows, const std::byte* src,
                       const int64_t* sources) const {
    constexpr int kCount = kLane / kSize, kBytes = std::max(kIn, kOut);
    Vector<kBytes> square[kCount];
    RESTRIDE_UNROLL for (int i = 0; i < kCount; ++i) {
      square[i] =
          kIn == kLane ? load_lanes<kBytes, kCount>(src, sources + i) : load<kBytes>(src + sources[i]);
    }
    transpose_within_lanes<kSize, kBytes>(square);
    RESTRIDE_UNROLL for (int n = 0; n < kCount; ++n) {
      const int i = kIn == kLane ? kCount - 1 - n : n;
      if constexpr (kOut > kLane) {
        store<kBytes>(dst + rows[i], square[i]);
      } else {
        store_lanes<kBytes, kCount, Access>(*this, dst, rows + i, square[i]);
      }
    }
  }
};

// Elements of any size, one at a time.
template <int kBytes, Fit kFit>
struct ElementTile {
  static constexpr int kInElements = 2, kOutElements = 2;
  static constexpr bool kStreams = false;
  explicit ElementTile(const Tables& tables) : size(tables.element_size()) {}

  HWY_INLINE void move(std::byte* dst, const int64_t* rows, const std::byte* src,
                       const int64_t* sources) const {
    const std::byte *const left = src + sources[0], *const right = src + sources[1];
    std::byte* const targets[] = {dst + rows[0], dst + rows[1]};
    RESTRIDE_UNROLL for (int row = 0; row < 2; ++row) {
      copy_fitted<kBytes, kFit>(targets[row], left + row * size, size);
      copy_fitted<kBytes, kFit>(targets[row] + size, right + row * size, size);
    }
  }

  int64_t size;
};

// Covers the tile with register tiles, in source order. The last along each side overlaps its neighbour
// instead of being short.
template <class Tile>
void sweep(const Tables& tables, Cursor& cursor) {
  const std::span<const Segment> elements = tables.segments;
  const int64_t* const rows = cursor.rows;
  const int64_t size = tables.element_size(), row_length = std::ssize(elements), row_count = tables.row_count;
  const int64_t last_element = row_length - Tile::kOutElements, last_row = row_count - Tile::kInElements;
  const int64_t src_step = cursor.src_step[0], dst_step = cursor.dst_step;
  const bool prefetches = tables.prefetches;
  const Tile tile(tables);

  // Where each element of the first row is, seen from the first stream. With several, that keeps changing.
  int64_t located[kMaxTileLength];
  const int64_t* const sources = cursor.streams == 1 ? tables.offsets.data() : located;
  const auto locate = [&](int64_t step) {
    const auto address = [&](int s) {
      return reinterpret_cast<intptr_t>(cursor.src[s]) + step * cursor.src_step[s];
    };
    for (int64_t i = 0; i < row_length; ++i)
      located[i] = address(elements[i].stream) - address(0) + elements[i].offset;
  };

  do {
    for (int64_t step = 0; step < cursor.count; ++step) {
      if (cursor.streams > 1) locate(step);
      const std::byte* const first_src = cursor.src[0] + step * src_step;
      std::byte* const first_dst = cursor.dst + step * dst_step;
      for (int64_t next = 0; next < row_length; next += Tile::kOutElements) {
        const int64_t element = std::min(next, last_element);
        for (int64_t next_row = 0; next_row < row_count; next_row += Tile::kInElements) {
          const int64_t row = std::min(next_row, last_row);
          const std::byte* src = first_src + row * size;
          std::byte* dst = first_dst + element * size;
          const int64_t* from = sources + element;
          // Hides that these are the same in each round: hoisted, they would only be spilled.
          asm("" : "+r"(src), "+r"(dst), "+r"(from) : "r"(row));
          if (prefetches) {
            for (int i = 0; i < Tile::kOutElements; ++i) __builtin_prefetch(src + src_step + from[i]);
            for (int i = 0; i < Tile::kInElements && !Tile::kStreams; ++i)
              __builtin_prefetch(dst + dst_step + rows[row + i]);
          }
          tile.move(dst, rows + row, src, from);
        }
      }
    }
  } while (cursor.next());
}

template <class Tile>
TileKernel kernel_of() {
  return {sweep<Tile>, Tile::kInElements, Tile::kOutElements, Tile::kStreams};
}

template <int kSize>
TileKernel vector_tile(int64_t out_bytes, int64_t in_bytes, bool may_stream) {
  constexpr int kHalf = std::max<int>(kWidth / 2, kLane);
  const int64_t shorter = std::min(in_bytes, out_bytes);
  if (shorter >= kWidth) {
    // Narrower vectors would leave too many lines half written at once.
    if constexpr (kWidth == kLine) {
      if (may_stream) return kernel_of<SquareTile<kSize, kWidth, Streamed>>();
    }
    return kernel_of<SquareTile<kSize, kWidth>>();
  }
  if constexpr (kWidth > kLane) {
    if (kHalf > kLane && shorter >= kHalf) return kernel_of<SquareTile<kSize, kHalf>>();
    if (out_bytes >= kWidth) return kernel_of<NarrowTile<kSize, kLane, kWidth>>();
    if (in_bytes >= kWidth) return kernel_of<NarrowTile<kSize, kWidth, kLane>>();
  }
  return kernel_of<SquareTile<kSize, kLane>>();
}

#if HWY_MAX_BYTES == 64
template <int kSize>
TileKernel short_row_tile(int64_t in_bytes) {
  if (in_bytes >= kWidth) return kernel_of<NarrowTile<kSize, kWidth, kLane, PartOfLane>>();
  return kernel_of<NarrowTile<kSize, kLane, kLane, PartOfLane>>();
}
#endif

TileKernel tile(int64_t size, int64_t row_elements, int64_t rows, bool may_stream) {
  const int64_t shorter = std::min(row_elements, rows);
  if (shorter * size >= kLane) {
    if (size == 1) return vector_tile<1>(row_elements, rows, may_stream);
    if (size == 2) return vector_tile<2>(row_elements * size, rows * size, may_stream);
    if (size == 4) return vector_tile<4>(row_elements * size, rows * size, may_stream);
    if (size == 8) return vector_tile<8>(row_elements * size, rows * size, may_stream);
    if (size == 16) return vector_tile<16>(row_elements * size, rows * size, may_stream);
  }
#if HWY_MAX_BYTES == 64
  if (row_elements * size < kLane && rows * size >= kLane) {
    if (size == 1) return short_row_tile<1>(rows);
    if (size == 2) return short_row_tile<2>(rows * size);
    if (size == 4) return short_row_tile<4>(rows * size);
  }
  if (size % WidePermute::kGranule == 0) {
    if (size == 3 && shorter >= 16) return kernel_of<SquareTile<4, kWidth, Spread<4>>>();
    if (size > 4 && size < 8 && shorter >= 8) return kernel_of<SquareTile<8, kWidth, Spread<8>>>();
    if (size > 8 && size < 16 && shorter >= 4) return kernel_of<SquareTile<16, kWidth, Spread<16>>>();
  }
#endif
  constexpr int kTwoLanes = std::min<int>(kWidth, 2 * kLane);
  if (size == 3 && shorter >= kTwoLanes / 4)
    return kernel_of<SquareTile<4, kTwoLanes, SpreadInLanes<4, kTwoLanes>>>();
  if (size == 6 && shorter >= kTwoLanes / 8)
    return kernel_of<SquareTile<8, kTwoLanes, SpreadInLanes<8, kTwoLanes>>>();
  if (shorter < 2) return {};
  return {with_fit(size, []<int kBytes, Fit kFit>() -> Kernel { return sweep<ElementTile<kBytes, kFit>>; }),
          2, 2, false, true};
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
