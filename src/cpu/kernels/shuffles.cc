// Shuffles: each output vector (a column) is permuted together from a few loaded ones (windows).
#include "cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/shuffles.cc"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

// A few windows feed a few columns, as when channels are interleaved. Each is loaded once.
template <class Permute, int kColumns, int kWindows>
void shuffle_shared(const Tables& tables, Cursor& cursor) {
  constexpr int kBytes = Permute::kBytes;
  Vector<kBytes> background[kColumns], index[kColumns][kWindows];
  uint64_t mask[kColumns][kWindows];
  int64_t column_at[kColumns];
  RESTRIDE_UNROLL for (int c = 0; c < kColumns; ++c) {
    background[c] = load<kBytes>(&tables.columns[c].background);
    column_at[c] = tables.columns[c].dst;
    RESTRIDE_UNROLL for (int w = 0; w < kWindows; ++w) {
      index[c][w] = load<kBytes>(&tables.windows[c * kWindows + w].index);
      mask[c][w] = tables.windows[c * kWindows + w].mask;
    }
  }

  const Window* const windows = tables.windows.data();
  const int64_t dst_step = cursor.dst_step;
  do {
    const std::byte* src[kWindows];
    int64_t src_step[kWindows];
    RESTRIDE_UNROLL for (int w = 0; w < kWindows; ++w) {
      src[w] = cursor.src[windows[w].stream] + windows[w].offset;
      src_step[w] = cursor.src_step[windows[w].stream];
    }
    std::byte* dst = cursor.dst;
    for (int64_t left = cursor.count; left > 0; --left, dst += dst_step) {
      Vector<kBytes> loaded[kWindows];
      RESTRIDE_UNROLL for (int w = 0; w < kWindows; ++w) {
        loaded[w] = load<kBytes>(src[w]);
        src[w] += src_step[w];
      }
      RESTRIDE_UNROLL for (int c = 0; c < kColumns; ++c) {
        Vector<kBytes> column = background[c];
        RESTRIDE_UNROLL for (int w = 0; w < kWindows; ++w) column =
            Permute::merge(column, loaded[w], index[c][w], mask[c][w]);
        store<kBytes>(dst + column_at[c], column);
      }
    }
  } while (cursor.next());
}

// Any number of columns, each with its own windows: kWindows of them, or if that is 0, as many as it says.
template <class Permute, bool kSeveralStreams, int kWindows>
void shuffle_listed(const Tables& tables, Cursor& cursor) {
  constexpr int kBytes = Permute::kBytes;
  const std::span<const Column> columns = tables.columns;
  const Window* const windows = tables.windows.data();
  const std::byte* const* const src = cursor.src;
  const int64_t* const src_step = cursor.src_step;
  const int64_t dst_step = cursor.dst_step, first_step = src_step[0];
  do {
    std::byte* dst = cursor.dst;
    const std::byte* first_src = src[0];
    for (int64_t i = 0, count = cursor.count; i < count; ++i, dst += dst_step, first_src += first_step) {
      const Window* window = windows;
      for (const Column& column : columns) {
        Vector<kBytes> result = load<kBytes>(&column.background);
        for (int left = kWindows != 0 ? kWindows : column.window_count; left > 0; --left, ++window) {
          const std::byte* at =
              (kSeveralStreams ? src[window->stream] + i * src_step[window->stream] : first_src) +
              window->offset;
          const bool is_whole = kWindows != 0 || window->readable == kBytes;
          const Vector<kBytes> loaded =
              is_whole ? load<kBytes>(at) : load_first<kBytes>(at, window->readable);
          result = Permute::merge(result, loaded, load<kBytes>(&window->index), window->mask);
        }
        store<kBytes>(dst + column.dst, result);
      }
    }
  } while (cursor.next());
}

template <class Permute>
void encode(Window& window) {
  constexpr int kGranule = Permute::kGranule;
  if constexpr (kGranule > 1 || Permute::kUnselected != 0) {
    uint64_t mask = 0;
    for (int at = 0; at < Permute::kBytes; at += kGranule) {
      const uint64_t is_selected = window.mask >> at & 1;
      mask |= is_selected << at / kGranule;
      std::memset(&window.index.bytes[at],
                  is_selected != 0 ? window.index.bytes[at] / kGranule : Permute::kUnselected, kGranule);
    }
    window.mask = mask;
  }
}

template <class Permute, int kColumns>
void install_row(Permuter& permuter) {
  Kernel* const shared = permuter.shared[kColumns - 1];
  shared[0] = shuffle_shared<Permute, kColumns, 1>;
  shared[1] = shuffle_shared<Permute, kColumns, 2>;
  shared[2] = shuffle_shared<Permute, kColumns, 3>;
  shared[3] = shuffle_shared<Permute, kColumns, 4>;
  permuter.listed[0][kColumns] = shuffle_listed<Permute, false, kColumns>;
  permuter.listed[1][kColumns] = shuffle_listed<Permute, true, kColumns>;
  if constexpr (kColumns > 1) install_row<Permute, kColumns - 1>(permuter);
}

template <class Permute>
Permuter make_permuter() {
  Permuter permuter{Permute::kBytes, Permute::kGranule, encode<Permute>, {}, {}};
  install_row<Permute, Permuter::kMaxUnrolled>(permuter);
  permuter.listed[0][0] = shuffle_listed<Permute, false, 0>;
  permuter.listed[1][0] = shuffle_listed<Permute, true, 0>;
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
