// What the host tells the kernel. A pass is a list of jobs, a job a number of tiles, and a block of threads
// moves one tile. All of it lies in one table in device memory, which does not depend on any address.
#pragma once

#include <type_traits>

#include "cuda/kernel/divisor.h"

namespace restride::cuda {

using Address = uint64_t;
/// In bytes from the start of the tables.
using TableOffset = uint32_t;

inline constexpr uint32_t kThreads = 256;
/// The widest access, and the unit of all traffic to device memory but the ends of rows.
inline constexpr uint32_t kWord = 16;
/// Each thread has this many words in flight.
inline constexpr uint32_t kWordsPerThread = 4;
inline constexpr uint32_t kTileWords = kThreads * kWordsPerThread;
inline constexpr uint32_t kTileBytes = kTileWords * kWord;
/// A gather makes this many bytes at a time, so its table must be readable that far.
inline constexpr uint32_t kGatherBytes = 4096;
inline constexpr uint32_t kMaxCursors = 96;

/// Addresses are kernel arguments, so that a launch needs no other transfer and a graph keeps them. There is
/// a kernel for each of these capacities; the larger nearly fills the 32,764 bytes that CUDA allows.
inline constexpr int kFewAddresses = 62;
inline constexpr int kMostAddresses = 4090;

/// The grid is a sequence of turns, in each of which every job does the same share of its tiles. Jobs that
/// touch the same memory thus meet in the L2 cache.
struct Grid {
  Address tables;
  TableOffset seats;
  Divisor<uint32_t> seats_per_turn;
};

/// What one block of each turn does.
struct alignas(16) Seat {
  /// With 32 bits after the point.
  uint64_t tiles_per_turn;
  uint32_t tile_in_turn;
  TableOffset job;
};

/// The first field of every job.
enum class Family : uint32_t { narrow_runs, wide_runs, staged };

/// Where a job starts in one tensor. Offsets count bytes from the address in `slot`.
struct alignas(16) Origin {
  int64_t offset;
  int64_t readable_begin;
  int64_t readable_end;
  uint32_t slot;
  /// The bytes from a tile's cursor to the end of its last read.
  uint32_t tile_span = 0;
};

template <class Index>
struct alignas(16) RunLoop {
  Divisor<Index> extent;
  std::make_signed_t<Index> src;
  std::make_signed_t<Index> dst;
};

/// Runs of one length, copied through registers. `Index` holds every count and offset.
template <class Index>
struct alignas(16) RunsJob {
  Family family;
  uint32_t loop_count;
  TableOffset loops;  // innermost first
  /// The low bits of the length and of all destination strides.
  uint32_t misalignment;
  Origin source;
  Origin target;
  Index runs;
  Index length;
  Divisor<Index> words_per_run;
  /// Applied to positions in the source run, so that a constant can repeat.
  Index position_mask;
};

/// A loop over tiles. The last tile overlaps its neighbour instead of being short, so all share their tables.
struct alignas(16) TileLoop {
  Divisor<uint32_t> tiles;
  int64_t steps_per_tile;
  int64_t last_start;
  TableOffset strides;  // an int64_t for each cursor
  uint32_t unused = 0;
};

/// A few bytes of a tile, in a tensor and in shared memory.
struct alignas(8) Chunk {
  uint32_t offset;  // from the cursor
  uint16_t staged;
  uint8_t cursor;
  uint8_t length;
};

struct Chunks {
  TableOffset first;
  uint32_t count;
};

/// How a tile gets from source order to output order: by a table with an entry for every 1, 2 or 4 bytes, or
/// as a matrix of 1- or 2-byte elements.
enum class Reorder : uint32_t { gather1, gather2, gather4, transpose1, transpose2 };

struct Matrix {
  uint32_t rows;  // in the source
  uint32_t columns;
  uint32_t source_pitch;
  uint32_t target_pitch;
  Divisor<uint32_t> blocks_per_row;
};

enum class Number : uint8_t { none, i8, i16, i32, u8, u16, u32, f16, bf16, f32, f64 };

/// Tiles that go through shared memory.
struct alignas(16) StagedJob {
  Family family;
  Reorder reorder;
  uint32_t cursor_count;
  TableOffset origins;
  uint32_t loop_count;
  TableOffset loops;  // innermost first
  /// Words of the source, of which `length` bytes are needed.
  Chunks loads;
  /// Every 16th byte of each output row, with up to 31 of the bytes that remain.
  Chunks stores;
  /// The start and the end of each output row, with up to 16 of its bytes.
  Chunks edges;
  /// The size of the tile in output order, before any cast.
  uint32_t bytes;
  TableOffset gather;
  /// Four bits for each `Number` that an element passes through, the source's lowest; 0 if there is no cast.
  uint64_t casts;
  Matrix matrix;
  /// Whether the first stage is not `skewed`, which suits a gather with an odd stride.
  uint32_t is_source_straight;
};

/// Where a byte of a tile lies in shared memory. Four bytes are skipped after every 128, so that neither
/// threads that hold one word each nor those that walk down a column meet in one bank.
RESTRIDE_KERNEL uint32_t skewed(uint32_t offset) { return offset + offset / 128 * 4; }

}  // namespace restride::cuda
