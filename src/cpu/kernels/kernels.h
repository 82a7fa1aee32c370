// What the vector kernels offer, as plain data. Highway and its templates end here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "cpu/kernels/cursor.h"
#include "cpu/kernels/tiles.h"
#include "restride/dtype.h"
#include "restride/small_vector.h"

namespace restride::cpu {

/// The narrowest vector, and the unit within which all of them can shuffle.
inline constexpr int64_t kLane = 16;

using fuse::Segment;
using fuse::Segments;

/// A segment of a row, or part of one.
struct Copy {
  int64_t offset;
  int32_t at;  // in the row
  int32_t stream;
};

/// Copies of one length, which is a power of two up to a vector.
struct CopyGroup {
  int32_t length;
  int32_t count;
};

/// One vector load of a shuffle, and the bytes that it gives to a column.
struct Window {
  VectorBytes index;  // in the form that the permuter's instruction takes
  uint64_t mask;
  int64_t offset;
  int stream;
  int readable;  // less than a whole window only where the whole source is
};

/// One vector store of a shuffle.
struct Column {
  VectorBytes background;  // the constants; zero elsewhere
  int64_t offset;          // in its row
  int row;
  int window_count;
};

/// What a kernel does at each step of its cursor. Each family reads its own part.
struct Tables {
  // Runs: the only segment, or the long ones of a list.
  Segments segments;
  // Lists of runs: a copy for each long segment, then those of each group in turn.
  std::vector<Copy> copies;
  SmallVector<CopyGroup, 8> copy_groups;
  // Tiles: where each element of the first row is, and in which stream if there are several.
  std::vector<int64_t> offsets;
  std::vector<uint8_t> offset_streams;
  int64_t row_count = 0;
  std::vector<Patch> patches;
  // Shuffles: the windows of each column in turn.
  std::vector<Column> columns;
  std::vector<Window> windows;

  int64_t element_size() const { return patches[0].element_size; }
};

static_assert(kMaxStreams - 1 <= UINT8_MAX);

using Kernel = void (*)(const Tables&, Cursor&);

/// Rough cycles for the parts of a shuffle, on the scale of the other families' costs.
struct ShuffleCosts {
  struct Parts {
    double column, window;
    double of(double columns, double windows) const { return columns * column + windows * window; }
  };
  /// For one step, by the kind of kernel. A shared window is merged into each column, but loaded only once.
  Parts shared, separate, listed;
  double shared_load;
  /// Reading tables from memory, once for each group of steps.
  Parts reading{};
  /// Starting a stretch of the innermost loop.
  double stretch = 0;
};

/// A byte-permute instruction and the shuffle kernels built on it.
struct Permuter {
  static constexpr int kMaxUnrolled = 4;
  static constexpr int kMaxRepeatedColumns = 32;
  static constexpr int kMostStepsAtOnce = 8;

  int width;    // of a column, in bytes
  int window;   // the bytes of one load
  int granule;  // the bytes that move together
  ShuffleCosts costs;
  /// Rewrites a window's byte indices and byte mask for the instruction.
  void (*encode)(Window&);
  /// Tables in registers, by [columns - 1][windows - 1]. Every column lists the same windows.
  Kernel shared[kMaxUnrolled][kMaxUnrolled];
  /// The same, but each column has its own windows, all in one stream. Null where registers run out.
  Kernel separate[2 * kMaxUnrolled][2];
  /// For a source that stands still: the columns are made once and stored at each step.
  Kernel repeated;
  /// Tables in memory: for the first stream alone, for several, and for sources shorter than a vector.
  Kernel listed, listed_streams, listed_short;
};

using Convert = void (*)(std::byte* dst, const std::byte* src, int64_t elements);

/// Sends consecutive writes past the cache, in whole lines. The start of an unfinished line waits here.
struct LineWriter {
  VectorBytes line;
  std::byte* next;
  int64_t waiting;
};

struct Kernels {
  std::string_view name;
  int vector_width;

  /// For one segment of the given length, and for a list of any.
  Kernel (*run)(int64_t length);
  Kernel run_list;

  /// Largest first.
  RegisterTiles (*register_tiles)(int64_t element_size);
  /// By the number of planes. Null where there is none.
  Cover interleave[kMaxPlanes + 1], deinterleave[kMaxPlanes + 1];

  SmallVector<Permuter, 3> permuters;  // in the order to try them

  /// Null for a pair that `can_cast` refuses.
  Convert (*convert)(TypeCode from, TypeCode to);

  void (*copy_past_cache)(LineWriter&, std::byte* dst, const std::byte* src, int64_t bytes, Prefetcher&);
  /// Writes what is waiting.
  void (*finish_lines)(LineWriter&);
  /// Orders this thread's stores past the cache before its later ones.
  void (*fence)();
  /// The plain counterpart of `copy_past_cache`.
  void (*copy)(std::byte* dst, const std::byte* src, int64_t bytes);
};

/// The kernels of each instruction set that this machine has, best first.
const std::vector<Kernels>& available_kernels();

}  // namespace restride::cpu
