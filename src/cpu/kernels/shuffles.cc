// Shuffles: each output vector (a column) is permuted together from a few loaded ones (windows).
#include "cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/shuffles.cc"
#include <hwy/foreach_target.h>

#include "cpu/kernels/step_groups-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

enum class Loads { one_stream, several_streams, may_be_short };

// Tables in registers. With kShared, the same few windows feed all columns, as when channels are interleaved,
// and each is loaded once.
template <class Permute, int kColumns, int kWindows, bool kShared>
void shuffle_unrolled(const Tables& tables, Cursor& cursor) {
  constexpr int kBytes = Permute::kBytes;
  constexpr int kLoads = kShared ? kWindows : kColumns * kWindows, kPointers = kShared ? kWindows : 1;
  const Window* const windows = tables.windows.data();
  Vector<kBytes> background[kColumns], index[kColumns * kWindows];
  uint64_t mask[kColumns * kWindows];
  int64_t column_at[kColumns], window_at[kLoads];
  RESTRIDE_UNROLL for (int c = 0; c < kColumns; ++c) {
    background[c] = load<kBytes>(&tables.columns[c].background);
    column_at[c] = cursor.rows[tables.columns[c].row] + tables.columns[c].offset;
  }
  RESTRIDE_UNROLL for (int w = 0; w < kColumns * kWindows; ++w) {
    index[w] = load<kBytes>(&windows[w].index);
    mask[w] = windows[w].mask;
  }
  RESTRIDE_UNROLL for (int w = 0; w < kLoads; ++w) window_at[w] = windows[w].offset;

  const int64_t dst_step = cursor.dst_step;
  do {
    const std::byte* src[kPointers];
    int64_t src_step[kPointers];
    RESTRIDE_UNROLL for (int p = 0; p < kPointers; ++p) {
      src[p] = cursor.src[windows[p].stream];
      src_step[p] = cursor.src_step[windows[p].stream];
    }
    std::byte* dst = cursor.dst;
    for (int64_t left = cursor.count; left > 0; --left, dst += dst_step) {
      Vector<kBytes> loaded[kLoads];
      RESTRIDE_UNROLL for (int w = 0; w < kLoads; ++w) loaded[w] =
          load<kBytes>(src[w % kPointers] + window_at[w]);
      RESTRIDE_UNROLL for (int p = 0; p < kPointers; ++p) src[p] += src_step[p];
      RESTRIDE_UNROLL for (int c = 0; c < kColumns; ++c) {
        Vector<kBytes> column = background[c];
        RESTRIDE_UNROLL for (int w = c * kWindows; w < (c + 1) * kWindows; ++w) {
          column = Permute::merge(column, loaded[w % kLoads], index[w], mask[w]);
        }
        store<kBytes>(dst + column_at[c], column);
      }
    }
  } while (cursor.next());
}

// One column for each of kSteps steps, from tables in memory.
template <class Permute, Loads kLoads, int kSteps>
HWY_INLINE void make_columns(const Column& column, const Window*& window, const std::byte* const* src,
                             const int64_t* src_step, Vector<Permute::kBytes>* made) {
  constexpr int kBytes = Permute::kBytes;
  RESTRIDE_UNROLL for (int i = 0; i < kSteps; ++i) made[i] = load<kBytes>(&column.background);
  for (const Window* const end = window + column.window_count; window != end; ++window) {
    const int stream = kLoads == Loads::one_stream ? 0 : window->stream;
    const std::byte* at = src[stream] + window->offset;
    const Vector<kBytes> index = load<kBytes>(&window->index);
    RESTRIDE_UNROLL for (int i = 0; i < kSteps; ++i, at += src_step[stream]) {
      keep_in_registers(at);
      const bool is_whole = kLoads != Loads::may_be_short || window->readable == kBytes;
      const Vector<kBytes> loaded = is_whole ? load<kBytes>(at) : load_first<kBytes>(at, window->readable);
      made[i] = Permute::merge(made[i], loaded, index, window->mask);
    }
  }
}

template <class Permute, Loads kLoads>
void shuffle_listed(const Tables& tables, Cursor& cursor) {
  const std::span<const Column> columns = tables.columns;
  const Window* const windows = tables.windows.data();
  const int64_t* const rows = cursor.rows;
  for_each_step_group<kLoads == Loads::one_stream, 8, 4, 2, 1>(
      cursor, [&]<int kSteps>(StepGroup steps) HWY_ATTR {
        const Window* window = windows;
        for (const Column& column : columns) {
          Vector<Permute::kBytes> made[kSteps];
          make_columns<Permute, kLoads, kSteps>(column, window, steps.src, steps.src_step, made);
          std::byte* at = steps.dst + rows[column.row] + column.offset;
          RESTRIDE_UNROLL for (int i = 0; i < kSteps; ++i, at += steps.dst_step) {
            keep_in_registers(at);
            store<Permute::kBytes>(at, made[i]);
          }
        }
      });
}

template <class Permute>
void shuffle_repeated(const Tables& tables, Cursor& cursor) {
  constexpr int kBytes = Permute::kBytes;
  const std::span<const Column> columns = tables.columns;
  const int64_t dst_step = cursor.dst_step;
  Vector<kBytes> made[Permuter::kMaxRepeatedColumns];
  int64_t column_at[Permuter::kMaxRepeatedColumns];
  for (size_t c = 0; c < columns.size(); ++c) column_at[c] = cursor.rows[columns[c].row] + columns[c].offset;
  do {
    const Window* window = tables.windows.data();
    for (size_t c = 0; c < columns.size(); ++c) {
      make_columns<Permute, Loads::may_be_short, 1>(columns[c], window, cursor.src, cursor.src_step,
                                                    &made[c]);
    }
    std::byte* dst = cursor.dst;
    if (columns.size() == 1) {
      const Vector<kBytes> only = made[0];
      for (int64_t left = cursor.count; left > 0; --left, dst += dst_step) store<kBytes>(dst, only);
      continue;
    }
    for (int64_t left = cursor.count; left > 0; --left, dst += dst_step) {
      for (size_t c = 0; c < columns.size(); ++c) store<kBytes>(dst + column_at[c], made[c]);
    }
  } while (cursor.next());
}

template <class Permute, int kColumns>
void install_row(Permuter& permuter) {
  Kernel* const shared = permuter.shared[kColumns - 1];
  shared[0] = shuffle_unrolled<Permute, kColumns, 1, true>;
  shared[1] = shuffle_unrolled<Permute, kColumns, 2, true>;
  shared[2] = shuffle_unrolled<Permute, kColumns, 3, true>;
  shared[3] = shuffle_unrolled<Permute, kColumns, 4, true>;
  permuter.separate[kColumns - 1][0] = shuffle_unrolled<Permute, kColumns, 1, false>;
  permuter.separate[kColumns - 1][1] = shuffle_unrolled<Permute, kColumns, 2, false>;
  permuter.separate[kColumns + Permuter::kMaxUnrolled - 1][0] =
      shuffle_unrolled<Permute, kColumns + Permuter::kMaxUnrolled, 1, false>;
  if constexpr (kColumns > 1) install_row<Permute, kColumns - 1>(permuter);
}

template <class Permute>
Permuter make_permuter() {
  Permuter permuter{Permute::kBytes,
                    Permute::kGranule,
                    encode<Permute>,
                    {},
                    {},
                    shuffle_repeated<Permute>,
                    shuffle_listed<Permute, Loads::one_stream>,
                    shuffle_listed<Permute, Loads::several_streams>,
                    shuffle_listed<Permute, Loads::may_be_short>};
  install_row<Permute, Permuter::kMaxUnrolled>(permuter);
  return permuter;
}

void install(Kernels& kernels) {
#if HWY_MAX_BYTES > 16
  kernels.permuters.push_back(make_permuter<WidePermute>());
#endif
  kernels.permuters.push_back(make_permuter<LanePermute>());
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {
const Installers kInstallShuffles = RESTRIDE_PER_TARGET(install);
}
#endif
