#include "cases.h"

#include <algorithm>

namespace restride::bench {
namespace {

template <int64_t Rows, int64_t Columns>
Case transposition(const char* name, DType dtype) {
  return {name, TensorDesc(dtype, {Rows, Columns}), [](const Value& x) { return transpose(x); },
          [](int64_t i) { return i % Rows * Columns + i / Rows; }};
}

/// Square maps, each edge repeated once.
template <int64_t Side>
Case edge_pad(const char* name, int64_t maps) {
  return {name, TensorDesc(f32, {maps, Side, Side}),
          [](const Value& x) { return pad(x, {{0, 0}, {1, 1}, {1, 1}}, PadMode::edge); },
          [](int64_t i) {
            constexpr int64_t kPadded = Side + 2;
            const auto inside = [](int64_t padded) { return std::clamp<int64_t>(padded - 1, 0, Side - 1); };
            return (i / kPadded / kPadded * Side + inside(i / kPadded % kPadded)) * Side +
                   inside(i % kPadded);
          }};
}

/// The halves of each row, joined the other way round.
template <int64_t Columns>
Case swap_halves(const char* name, int64_t rows) {
  return {name, TensorDesc(f32, {rows, Columns}),
          [](const Value& x) {
            const std::vector<Value> halves = split(x, 2, 1);
            return concatenate({halves[1], halves[0]}, 1);
          },
          [](int64_t i) { return i - i % Columns + (i + Columns / 2) % Columns; }};
}

/// A video frame to a square, planar, channel-flipped float tensor.
Case letterbox() {
  static constexpr int64_t kHeight = 720, kWidth = 1280, kTop = (kWidth - kHeight) / 2;
  return {"letterbox_to_float", TensorDesc(u8, {kHeight, kWidth, 3}),
          [](const Value& x) {
            return astype(transpose(flip(pad(x, {{kTop, kTop}, {0, 0}, {0, 0}}), {2}), {2, 0, 1}), f32);
          },
          [](int64_t i) {
            const int64_t plane = i / kWidth / kWidth, row = i / kWidth % kWidth - kTop;
            return row < 0 || row >= kHeight ? -1 : (row * kWidth + i % kWidth) * 3 + 2 - plane;
          }};
}

/// 40 channels, so that the last block is half empty.
Case to_blocked() {
  static constexpr int64_t kChannels = 40, kSide = 112, kArea = kSide * kSide;
  return {"to_nChw16c", TensorDesc(f32, {1, kChannels, kSide, kSide}),
          [](const Value& x) { return reorder(x, "nChw16c"); },
          [](int64_t i) {
            const int64_t channel = i / 16 / kArea * 16 + i % 16;
            return channel >= kChannels ? -1 : channel * kArea + i / 16 % kArea;
          }};
}

}  // namespace

std::vector<Case> all_cases() {
  return {transposition<8, 16>("tiny_transpose", f32),
          edge_pad<5>("tiny_pad", 48),
          swap_halves<32>("tiny_split_concat", 8),
          transposition<4096, 4096>("transpose_4096", f32),
          transposition<int64_t{1080} * 1920, 3>("hwc_to_chw", u8),
          edge_pad<56>("pad_maps", 256),
          swap_halves<2304>("split_concat", 1024),
          letterbox(),
          to_blocked()};
}

}  // namespace restride::bench
