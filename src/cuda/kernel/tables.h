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
/// A staged tile may read more than it writes: its source rows are padded, and may have gaps.
inline constexpr uint32_t kLoadsPerThread = 5;
inline constexpr uint32_t kSourceBytes = kThreads * kLoadsPerThread * kWord;
inline constexpr uint32_t kWarp = 32;
/// The width of a bank of shared memory. A line has one lane in each bank.
inline constexpr uint32_t kLane = 4;
inline constexpr uint32_t kLine = kWarp * kLane;
inline constexpr uint32_t kMaxCursors = 96;

/// Addresses are kernel arguments, so that a launch needs no other transfer and a graph keeps them. There is
/// a kernel for each of these capacities; the larger nearly fills the 32,764 bytes that CUDA allows.
inline constexpr int kFewAddresses = 62;
inline constexpr int kMostAddresses = 4090;

/// The grid is a sequence of turns, in each of which every job does the same share of its tiles. Jobs that
/// touch the same memory thus meet in the L2 cache.
struct Grid {
  const void* tables;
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
  uint16_t slot;
  /// The low bits of the offsets at which a tile's rows start, and those at which written rows end.
  uint16_t misalignment = 0;
  /// The bytes from a tile's cursor to the end of its last read, or 0 if it writes.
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
  /// Outermost loops that read the same source take turns, tile by tile, so that the L2 cache still has it.
  Divisor<uint32_t> repeats;
  uint32_t tiles_per_repeat;
};

/// A loop over tiles. The last tile overlaps its neighbour instead of being short, so all share their tables.
struct alignas(16) TileLoop {
  Divisor<uint32_t> tiles;
  int64_t steps_per_tile;
  int64_t last_start;
  uint64_t unused = 0;
};

/// A few bytes of a tile, in a tensor and in shared memory. Byte `i` of a loaded word goes to `staged ^ i`,
/// so the host decides which bank gets each lane.
struct alignas(8) Chunk {
  uint32_t offset;  // from the cursor
  uint16_t staged;
  uint8_t cursor;
  uint8_t length;
};

struct List {
  TableOffset first;
  uint32_t count;
};

/// How a tile gets from source order to output order.
enum class Reorder : uint32_t { gather1, gather2, gather4, cast, cast_doubles, shuffle };

/// Where in shared memory one thread finds the granules, or with a cast the elements, of its next few lanes.
/// A warp's batches fill one stretch of the output, in which neighbouring threads have neighbouring lanes.
struct alignas(16) GatherBatch {
  static constexpr uint32_t kCount = 8;
  uint16_t from[kCount];
};

/// Up to four output lanes that are made from up to four source lanes, in registers.
struct alignas(16) Shuffle {
  static constexpr uint32_t kLanes = 4;
  uint16_t from[kLanes];
  uint16_t to[kLanes];
};

/// For each output lane of a `Shuffle`, four hexadecimal digits that name source bytes.
struct alignas(8) ShufflePicks {
  uint16_t digits[Shuffle::kLanes];
};

enum class Number : uint8_t { none, i8, i16, i32, u8, u16, u32, f16, bf16, f32, f64 };

/// The types that an element passes through.
struct Casts {
  /// Four bits each, the source's lowest.
  uint64_t numbers;

  RESTRIDE_KERNEL Number first() const { return static_cast<Number>(numbers % 16); }
  RESTRIDE_KERNEL Number last() const { return Casts{numbers >> (bit_width(numbers) - 1) / 4 * 4}.first(); }
  RESTRIDE_KERNEL Casts rest() const { return {numbers >> 4}; }
};

/// Tiles that go through shared memory.
struct alignas(16) StagedJob {
  Family family;
  uint32_t cursor_count;
  TableOffset origins;
  uint32_t loop_count;
  TableOffset loops;    // innermost first
  TableOffset strides;  // for each loop, an int64_t for each cursor
  /// Words of the source, of which `length` bytes are needed. Each has its own place, in order but for banks.
  List loads;
  /// Every 16th byte of each output row, with up to 31 of the bytes that remain.
  List stores;
  /// The start and the end of each output row, with up to 16 of its bytes.
  List edges;
  /// So many tiles in sequence overlap by a word along their output rows, and have edges only at both ends.
  Divisor<uint32_t> tiles_per_row;
  /// `GatherBatch`es for whole warps, or `Shuffle`s.
  List steps;
  Reorder reorder;
  TableOffset picks;
  Casts casts;
  /// The most that any shuffle has.
  uint32_t lanes_read;
  uint32_t lanes_written;
};

}  // namespace restride::cuda
