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

// Fills a column's width with copies of the window.
template <class Permute>
HWY_INLINE Vector<Permute::kBytes> load_window(const std::byte* at) {
  if constexpr (Permute::kWindowBytes == Permute::kBytes) {
    return load<Permute::kBytes>(at);
  } else {
    return hn::LoadDup128(Bytes<Permute::kBytes>(), reinterpret_cast<const uint8_t*>(at));
  }
}

template <class Permute>
HWY_INLINE Vector<Permute::kBytes> load_short_window(const std::byte* at, int readable) {
  const auto window = load_first<Permute::kWindowBytes>(at, readable);
  if constexpr (Permute::kWindowBytes == Permute::kBytes) {
    return window;
  } else {
    return hn::Combine(Bytes<Permute::kBytes>(), window, window);
  }
}

// A vector holds the windows or columns of one step.
template <class Policy>
struct OneStep {
  using Permute = Policy;
  static constexpr int kSteps = 1;
  static HWY_INLINE auto table(const VectorBytes& bytes) { return load<Permute::kBytes>(&bytes); }
  static HWY_INLINE auto read(const std::byte* at, int64_t /*step*/) { return load_window<Permute>(at); }
  static HWY_INLINE void write(std::byte* at, int64_t /*step*/, Vector<Permute::kBytes> column) {
    store<Permute::kBytes>(at, column);
  }
};

#if HWY_MAX_BYTES == 32
// Each lane of a vector works on a step of its own.
struct TwoSteps {
  using Permute = LanePermute<kWidth>;
  static constexpr int kSteps = 2;
  static HWY_INLINE auto table(const VectorBytes& bytes) {
    return hn::LoadDup128(Bytes<kWidth>(), bytes.bytes);
  }
  static HWY_INLINE auto read(const std::byte* at, int64_t step) {
    return hn::Combine(Bytes<kWidth>(), load<kLane>(at + step), load<kLane>(at));
  }
  static HWY_INLINE void write(std::byte* at, int64_t step, Vector<kWidth> columns) {
    store<kLane>(at, hn::LowerHalf(Bytes<kLane>(), columns));
    store<kLane>(at + step, hn::UpperHalf(Bytes<kLane>(), columns));
  }
};
#endif

// Tables in registers. With kShared, the same few windows feed all columns, as when channels are interleaved,
// and each is loaded once.
template <class Steps, int kColumns, int kWindows, bool kShared>
void shuffle_unrolled(const Tables& tables, Cursor& cursor) {
  using Permute = Steps::Permute;
  constexpr int kBytes = Permute::kBytes;
  constexpr int kLoads = kShared ? kWindows : kColumns * kWindows, kPointers = kShared ? kWindows : 1;
  const Window* const windows = tables.windows.data();
  Vector<kBytes> background[kColumns], index[kColumns * kWindows];
  uint64_t mask[kColumns * kWindows];
  int64_t column_at[kColumns], window_at[kLoads];
  RESTRIDE_UNROLL for (int c = 0; c < kColumns; ++c) {
    background[c] = Steps::table(tables.columns[c].background);
    column_at[c] = cursor.rows[tables.columns[c].row] + tables.columns[c].offset;
  }
  RESTRIDE_UNROLL for (int w = 0; w < kColumns * kWindows; ++w) {
    index[w] = Steps::table(windows[w].index);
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
    for (int64_t left = cursor.count; left > 0; left -= Steps::kSteps, dst += Steps::kSteps * dst_step) {
      // An odd last step is done in both lanes.
      const bool has_second = left > 1;
      Vector<kBytes> loaded[kLoads];
      RESTRIDE_UNROLL for (int w = 0; w < kLoads; ++w) loaded[w] =
          Steps::read(src[w % kPointers] + window_at[w], has_second ? src_step[w % kPointers] : 0);
      RESTRIDE_UNROLL for (int p = 0; p < kPointers; ++p) src[p] += Steps::kSteps * src_step[p];
      RESTRIDE_UNROLL for (int c = 0; c < kColumns; ++c) {
        Vector<kBytes> column = background[c];
        RESTRIDE_UNROLL for (int w = c * kWindows; w < (c + 1) * kWindows; ++w) {
          column = Permute::merge(column, loaded[w % kLoads], index[w], mask[w]);
        }
        Steps::write(dst + column_at[c], has_second ? dst_step : 0, column);
      }
    }
  } while (cursor.next());
}

// One column for each of kSteps steps, from tables in memory.
template <class Permute, Loads kLoads, int kSteps>
HWY_INLINE void make_columns(const Column& column, const Window*& window, const StepGroup& steps,
                             Vector<Permute::kBytes>* made) {
  constexpr int kBytes = Permute::kBytes;
  RESTRIDE_UNROLL for (int i = 0; i < kSteps; ++i) made[i] = load<kBytes>(&column.background);
  for (const Window* const end = window + column.window_count; window != end; ++window) {
    const int stream = kLoads == Loads::one_stream ? 0 : window->stream;
    const std::byte* at = steps.source(stream) + window->offset;
    const int64_t src_step = steps.src_step[stream];
    const Vector<kBytes> index = load<kBytes>(&window->index);
    RESTRIDE_UNROLL for (int i = 0; i < kSteps; ++i, at += src_step) {
      keep_in_registers(at);
      const bool is_whole = kLoads != Loads::may_be_short || window->readable == Permute::kWindowBytes;
      const Vector<kBytes> loaded =
          is_whole ? load_window<Permute>(at) : load_short_window<Permute>(at, window->readable);
      made[i] = Permute::merge(made[i], loaded, index, window->mask);
    }
  }
}

template <class Permute, Loads kLoads>
void shuffle_listed(const Tables& tables, Cursor& cursor) {
  const std::span<const Column> columns = tables.columns;
  const Window* const windows = tables.windows.data();
  const int64_t* const rows = cursor.rows;
  for_each_step_group<kLoads == Loads::one_stream, Permuter::kMostStepsAtOnce, 4, 2, 1>(
      cursor, [&]<int kSteps>(StepGroup steps) HWY_ATTR {
        const Window* window = windows;
        for (const Column& column : columns) {
          Vector<Permute::kBytes> made[kSteps];
          make_columns<Permute, kLoads, kSteps>(column, window, steps, made);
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
      make_columns<Permute, Loads::may_be_short, 1>(
          columns[c], window, {cursor.dst, dst_step, cursor.src, cursor.src_step}, &made[c]);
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

template <class Steps, int kColumns>
void install_row(Permuter& permuter) {
  Kernel* const shared = permuter.shared[kColumns - 1];
  shared[0] = shuffle_unrolled<Steps, kColumns, 1, true>;
  shared[1] = shuffle_unrolled<Steps, kColumns, 2, true>;
  shared[2] = shuffle_unrolled<Steps, kColumns, 3, true>;
  shared[3] = shuffle_unrolled<Steps, kColumns, 4, true>;
  permuter.separate[kColumns - 1][0] = shuffle_unrolled<Steps, kColumns, 1, false>;
  permuter.separate[kColumns - 1][1] = shuffle_unrolled<Steps, kColumns, 2, false>;
  permuter.separate[kColumns + Permuter::kMaxUnrolled - 1][0] =
      shuffle_unrolled<Steps, kColumns + Permuter::kMaxUnrolled, 1, false>;
  if constexpr (kColumns > 1) install_row<Steps, kColumns - 1>(permuter);
}

template <class Permute, class Steps = OneStep<Permute>>
Permuter make_permuter(const ShuffleCosts& costs) {
  Permuter permuter{Permute::kBytes,
                    Permute::kWindowBytes,
                    Permute::kGranule,
                    costs,
                    encode<Permute>,
                    {},
                    {},
                    shuffle_repeated<Permute>,
                    shuffle_listed<Permute, Loads::one_stream>,
                    shuffle_listed<Permute, Loads::several_streams>,
                    shuffle_listed<Permute, Loads::may_be_short>};
  install_row<Steps, Permuter::kMaxUnrolled>(permuter);
  return permuter;
}

// AVX2 cannot move bytes between lanes, and on many processors its wider granules are slow, so it has a
// choice. The costs are fitted to timings in L2: on Zen 5 for 64 bytes, with tables and stretches averaged
// in, and on Zen 3 for the others.
void install(Kernels& kernels) {
  constexpr ShuffleCosts::Parts kReading{3.7, 0.7}, kListedLane{0.5, 0.6};
  constexpr double kStretch = 10;
  auto& permuters = kernels.permuters;
#if HWY_MAX_BYTES == 64
  permuters.push_back(make_permuter<WidePermute>({{0.5, 0.4}, {1.26, 0.98}, {1.8, 1.4}, 0.5}));
#endif
#if HWY_MAX_BYTES == 32
  permuters.push_back(make_permuter<LanePermute<kLane>, TwoSteps>(
      {{0.6, 0.15}, {0.7, 0.5}, kListedLane, 0.2, kReading, kStretch}));
  permuters.push_back(
      make_permuter<LanePermute<kWidth>>({{0.8, 0.3}, {1.1, 0.4}, {0.75, 0.6}, 0.2, kReading, kStretch}));
  permuters.push_back(
      make_permuter<WidePermute>({{0.5, 0.9}, {1.1, 0.7}, {0.3, 1.35}, 0.2, kReading, kStretch}));
#else
  permuters.push_back(
      make_permuter<LanePermute<kLane>>({{0.6, 0.3}, {0.7, 0.6}, kListedLane, 0.3, kReading, kStretch}));
#endif
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {
const Installers kInstallShuffles = RESTRIDE_PER_TARGET(install);
}
#endif
