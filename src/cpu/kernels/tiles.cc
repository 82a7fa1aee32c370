// Tiles: transposes in registers. Elements are transposed within 16-byte lanes, and then the lanes are.
#include "cpu/kernels/targets.h"

#include <bit>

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

// Whole vectors on both sides: a line is touched once, so it may collide in its cache set. Like the next
// tile, it writes its last row first if it reads a single lane.
template <int kSize, int kBytes, class Access = Plain<kBytes>>
struct SquareTile : Access {
  static constexpr int kRows = kBytes / kSize, kElements = kRows;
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
  static constexpr int kRows = kIn / kSize, kElements = kOut / kSize;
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

// For vectors narrower than a line: tiles abreast, whose rows are held back until kLines of each are whole.
template <class Tile, int kLines, class Access = Plain<kWidth>>
struct LineTile : Access {
  static constexpr int kRowBytes = kLines * kLine, kAbreast = kRowBytes / kWidth;
  static constexpr int kRows = Tile::kRows, kElements = kAbreast * Tile::kElements;
  explicit LineTile(const Patch& patch) : Access(patch), tile(patch) {}

  HWY_INLINE void move(std::byte* dst, const int64_t* rows, const std::byte* src,
                       const int64_t* sources) const {
    alignas(kWidth) std::byte lines[kRows * kRowBytes];
    int64_t line_at[kRows];
    RESTRIDE_UNROLL for (int row = 0; row < kRows; ++row) line_at[row] = row * kRowBytes;
    RESTRIDE_UNROLL for (int i = 0; i < kAbreast; ++i)
        tile.move(lines + i * kWidth, line_at, src, sources + i * Tile::kElements);
    RESTRIDE_UNROLL for (int row = 0; row < kRows; ++row) {
      std::byte* const line = dst + rows[row];
      RESTRIDE_UNROLL for (int at = 0; at < kRowBytes;
                           at += kWidth) this->write(line + at, load<kWidth>(lines + line_at[row] + at));
    }
  }

  Tile tile;
};

// Elements of any size, one at a time.
template <int kBytes, Fit kFit>
struct ElementTile {
  static constexpr int kRows = 2, kElements = 2;
  explicit ElementTile(const Patch& patch) : size(patch.element_size) {}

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

// Goes in source order. kAbreast register tiles make whole lines of the output, and may have to go together.
// The last register tile along each side overlaps its neighbour instead of being short.
//
// `Tile::move` reads kRows elements at each `src + sources[i]`, and writes kElements at each `dst + rows[j]`.
template <class Tile, int kAbreast = 1>
void cover(const Patch& patch, const TileSteps& given) {
  const TileSteps steps = given;
  const Tile tile(patch);
  const int64_t size = patch.element_size, row_count = patch.rows, length = patch.elements;
  const int64_t last_row = row_count - Tile::kRows;
  const int64_t last_element = std::max<int64_t>(length - Tile::kElements, 0);
  const int64_t lines = (Tile::kRows * std::min<int64_t>(Tile::kElements, length) * size + kLine - 1) / kLine;
  const int64_t group = Tile::kElements * (patch.finishes_lines ? kAbreast : 1);
  const int64_t* const rows = steps.rows + patch.first_row;
  const int64_t* const sources = steps.sources + patch.first_element;
  const std::byte* first_src = steps.src + patch.first_row * size;
  std::byte* first_dst = steps.dst + patch.first_element * size;

  for (int64_t left = steps.count; left > 0;
       --left, first_src += steps.src_step, first_dst += steps.dst_step) {
    for (int64_t first = 0; first < length; first += group) {
      const int64_t end = kAbreast == 1 ? first + 1 : std::min(first + group, length);
      for (int64_t next_row = 0; next_row < row_count; next_row += Tile::kRows) {
        const int64_t row = std::min(next_row, last_row);
        for (int64_t next = first; next < end; next += Tile::kElements) {
          const int64_t element = std::min(next, last_element);
          if (steps.prefetcher != nullptr) steps.prefetcher->keep_pace(lines);
          const std::byte* src = first_src + row * size;
          std::byte* dst = first_dst + element * size;
          const int64_t *from = sources + element, *to = rows + row;
          keep_in_registers(src, dst, from, to);
          tile.move(dst, to, src, from);
        }
      }
    }
  }
}

// Rough cycles for one load or store that is seldom aligned, and for one shuffle.
constexpr double load_cycles(int bytes) { return 0.45 + bytes / 100.0; }
constexpr double store_cycles(int bytes) { return 0.55 + bytes / 48.0; }
constexpr double kShuffleCycles = 0.15, kRegisterTileCycles = 3;

// For a tile that loads and stores that many bytes at a time.
template <class Tile, int kSlot, int kLoad, int kStore>
RegisterTile describe() {
  constexpr int kBytes = Tile::kRows * Tile::kElements * kSlot;
  constexpr int kShuffles = std::countr_zero<unsigned>(std::min(kLoad, kStore) / kSlot);
  const double cycles = load_cycles(kLoad) / kLoad + store_cycles(kStore) / kStore +
                        kShuffles * kShuffleCycles / std::max(kLoad, kStore);
  constexpr int kAbreast = std::max<int>(kLine / (Tile::kElements * kSlot), 1);
  RegisterTile tile{cover<Tile, kAbreast>, Tile::kRows, Tile::kElements,
                    kRegisterTileCycles + cycles * kBytes};
  tile.writes_backwards = kLoad == kLane;
  return tile;
}

template <int kSize, int kBytes>
void add_square_tiles(RegisterTiles& tiles) {
  if constexpr (kBytes > kSize) tiles.push_back(describe<SquareTile<kSize, kBytes>, kSize, kBytes, kBytes>());
  if constexpr (kBytes == kLine) tiles.back().bypassing_cover = cover<SquareTile<kSize, kBytes, PastCache>>;
  if constexpr (kBytes > kLane) add_square_tiles<kSize, kBytes / 2>(tiles);
}

template <int kSize>
void add_vector_tiles(RegisterTiles& tiles) {
  // Smaller elements would need too many registers.
  if constexpr (kWidth == 32 && kSize >= 4)
    tiles.push_back(
        describe<LineTile<SquareTile<kSize, kWidth>, kSize == kLane ? 2 : 1>, kSize, kWidth, kWidth>());
  add_square_tiles<kSize, kWidth>(tiles);
  if constexpr (kWidth > kLane) {
    using FewRows = NarrowTile<kSize, kLane, kWidth>;
    tiles.push_back(describe<FewRows, kSize, kLane, kWidth>());
    // Past the cache, it is best to write few rows at a time, and far along each.
    if constexpr (kWidth < kLine) tiles.back().bypassing_cover = cover<LineTile<FewRows, 1, PastCache>, 16>;
    tiles.push_back(describe<NarrowTile<kSize, kWidth, kLane>, kSize, kWidth, kLane>());
  }
#if HWY_MAX_BYTES == 64
  if constexpr (kSize <= 4) {
    for (RegisterTile tile : {describe<NarrowTile<kSize, kWidth, kLane, PartOfLane>, kSize, kWidth, kLane>(),
                              describe<NarrowTile<kSize, kLane, kLane, PartOfLane>, kSize, kLane, kLane>()}) {
      tile.is_for_short_rows = true;
      tile.cycles *= 1.1;
      tiles.push_back(tile);
    }
  }
#endif
}

// For elements that fill more than half of a slot.
template <int kSlot>
void add_spreading_tiles(int64_t size, RegisterTiles& tiles) {
  const auto add = [&](RegisterTile tile, int slot_bytes, double slowdown) {
    tile.slot_bytes = slot_bytes;
    tile.cycles *= slowdown;
    tile.writes_backwards = false;
    tiles.push_back(tile);
  };
#if HWY_MAX_BYTES == 64
  if (size % WidePermute::kGranule == 0)
    add(describe<SquareTile<kSlot, kWidth, Spread<kSlot>>, kSlot, kWidth, kWidth>(), kSlot, 1.2);
#endif
  constexpr int kBytes = std::min<int>(kWidth, 2 * kLane);
  if constexpr (kSlot < kLane) {
    if (4 * size == int64_t{3} * kSlot)
      add(describe<SquareTile<kSlot, kBytes, SpreadInLanes<kSlot, kBytes>>, kSlot, kBytes, kBytes>(), 0, 2);
  }
}

template <int kSlot = kLane>
void add_tiles_in_slots(int64_t size, RegisterTiles& tiles) {
  if (size == kSlot) return add_vector_tiles<kSlot>(tiles);
  if constexpr (kSlot > 2) {
    if (size > kSlot / 2) return add_spreading_tiles<kSlot>(size, tiles);
  }
  if constexpr (kSlot > 1) add_tiles_in_slots<kSlot / 2>(size, tiles);
}

RegisterTiles register_tiles(int64_t size) {
  RegisterTiles tiles;
  if (size <= kLane) add_tiles_in_slots(size, tiles);
  const Cover one_by_one =
      with_fit(size, []<int kBytes, Fit kFit>() -> Cover { return cover<ElementTile<kBytes, kFit>>; });
  tiles.push_back({one_by_one, 2, 2, 4 * (1.2 + static_cast<double>(size) / kWidth)});
  return tiles;
}

void install(Kernels& kernels) { kernels.register_tiles = register_tiles; }

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {
const Installers kInstallTiles = RESTRIDE_PER_TARGET(install);
}
#endif
