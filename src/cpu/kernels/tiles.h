// A tile is a transpose of a few KiB. Patches divide it, and each patch is covered by one kind of register
// tile.
#pragma once

#include <vector>

#include "cpu/kernels/prefetcher.h"
#include "restride/small_vector.h"

namespace restride::cpu {

inline constexpr int kMaxTileRows = 256;
/// The most elements in each of them.
inline constexpr int kMaxTileLength = 1024;

/// Room for a vector of any width.
struct alignas(kLine) VectorBytes {
  uint8_t bytes[kLine];
};

/// Element i of row j is read at `src + sources[i]`, j elements on, and written at `dst + rows[j]`, i
/// elements on.
struct TileSteps {
  std::byte* dst;
  int64_t dst_step;
  const int64_t* rows;
  const std::byte* src;
  int64_t src_step;
  const int64_t* sources;
  int64_t count;
  Prefetcher* prefetcher;
};

inline constexpr int kMaxPlanes = 28;

/// For a cover that interleaves planes, or takes them apart: see `interleave_patch.cc`.
struct Rotations {
  static constexpr int kMaxRounds = 5;
  /// The bytes that round r moves on by 2^r vectors, on each side of the permute.
  uint64_t planar[kMaxRounds], packed[kMaxRounds];
  /// Which line of the packed data each vector is.
  uint8_t lines[kMaxPlanes];
};

struct Patch;
using Cover = void (*)(const Patch&, const TileSteps&);

struct Patch {
  Cover cover = nullptr, bypassing_cover = nullptr;
  int element_size = 0;
  int first_row = 0, rows = 0;
  int first_element = 0, elements = 0;
  /// Whether to write each line of the output in one go, because half-written ones would be evicted.
  bool finishes_lines = false;
  /// Byte permutes, for the covers that need any.
  std::vector<VectorBytes> indices{};
  Rotations rotations{};
};

struct RegisterTile {
  Cover cover;
  int rows;
  int elements;
  double cycles;
  /// Whether rows may be shorter than `elements`, and must not be longer.
  bool is_for_short_rows = false;
  /// If not 0: elements are spread over slots of that many bytes by `indices[0]`, and packed by `indices[1]`.
  int slot_bytes = 0;
  /// Whether it writes its last row first, so that rows which nobody wants may lie on top of the last real
  /// one.
  bool writes_backwards = false;
  /// For rows that all start on a line: writes past the cache.
  Cover bypassing_cover = nullptr;
};
using RegisterTiles = SmallVector<RegisterTile, 16>;

}  // namespace restride::cpu
