// Sweeps over the sizes at which vector loops begin, end and leave tails.
#include "support/check.h"

namespace restride::test {
namespace {

const Shape kAroundVectorLengths = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 130};

/// The parameter is the element size.
class Kernels : public testing::TestWithParam<int64_t> {
 protected:
  DType dtype() const { return DType::opaque(GetParam()); }
  Twin fresh(const Shape& shape) { return input(dtype(), shape, {}, ++seed_); }
  Bytes pad_value() { return fresh({})->array.bytes; }

 private:
  uint64_t seed_ = 0;
};

TEST_P(Kernels, Transposes) {
  for (const int64_t rows : kAroundVectorLengths) {
    for (const int64_t columns : kAroundVectorLengths) {
      ASSERT_TRUE(matches_reference({transpose(fresh({rows, columns}), {1, 0})}));
    }
  }
}

TEST_P(Kernels, TransposesWithReversedAndGroupedSides) {
  for (const int64_t extent : {16, 35, 67}) {
    for (const int64_t turns : {1, 3})
      ASSERT_TRUE(matches_reference({rot90(fresh({extent, 70}), turns, 0, 1)}));
    ASSERT_TRUE(matches_reference({transpose(fresh({3, 5, extent, 2, 7}), {4, 3, 2, 1, 0})}));
    ASSERT_TRUE(
        matches_reference({pad(transpose(fresh({2, 70, extent}), {0, 2, 1}), {{1, 2}}, PadMode::reflect)}));
  }
}

// Rows at or near these pitches fall into a few sets of a cache, so tiles change their shape.
TEST_P(Kernels, TransposesAtPowersOfTwo) {
  for (const int64_t pitch : {1024, 4096}) {
    const int64_t extent = pitch / GetParam();
    for (const Shape& shape : {Shape{extent, 70}, Shape{extent + 1, 70}, Shape{67, extent}})
      ASSERT_TRUE(matches_reference({transpose(fresh(shape), {1, 0})}));
  }
}

// From memory these go past the cache without a stage, since their rows start on lines and do not crowd.
TEST_P(Kernels, TransposesToWholeLines) {
  for (const int64_t length : {64, 320, 1344}) {
    for (const int64_t rows : {16, 64, 75})
      ASSERT_TRUE(matches_reference({transpose(fresh({2, length, rows}), {0, 2, 1})}));
  }
}

TEST_P(Kernels, PackedPanels) {
  for (const int64_t panels : {18, 19}) {
    for (const int64_t width : {2, 4, 8, 16}) {
      ASSERT_TRUE(matches_reference({transpose(fresh({37, panels, width}), {1, 0, 2})}));
      ASSERT_TRUE(matches_reference({transpose(fresh({9, 4, panels, width}), {2, 0, 3, 1})}));
    }
  }
}

TEST_P(Kernels, InterleavesAndDeinterleaves) {
  for (int64_t channels = 2; channels <= 29; ++channels) {
    for (const int64_t pixels : {15, 64, 133}) {
      Twins planes;
      while (std::ssize(planes) < channels) planes.push_back(fresh({pixels}));
      const Twin packed = fresh({pixels, channels});
      ASSERT_TRUE(matches_reference({stack(planes, 1)}));
      ASSERT_TRUE(matches_reference(split(packed, channels, 1)));
      ASSERT_TRUE(matches_reference({transpose(packed, {1, 0})}));
      ASSERT_TRUE(matches_reference({transpose(fresh({channels, pixels}), {1, 0})}));
    }
  }
}

TEST_P(Kernels, SomeChannelsOfEachPixel) {
  for (const int64_t channels : {5, 6, 12, 13, 28}) {
    const Twin x = fresh({3, 150, channels});
    for (const Range some : {Range{.start = 1}, Range{.stop = -2}, Range{.step = 2}, Range{.step = -1}})
      ASSERT_TRUE(matches_reference({transpose(index(x, {Ellipsis{}, some}), {2, 0, 1})}));
  }
}

// Each of these cuts the source's innermost axis into many pieces.
TEST_P(Kernels, TransposesOfRearrangedColumns) {
  for (const int64_t columns : {7, 40, 300}) {
    const Twin x = fresh({2, 133, columns});
    Shape picked;
    for (int64_t i = 0; i < columns; ++i) picked.push_back(i * i % columns);
    const Twin padded = pad(x, {{0, 0}, {2, 1}, {0, 0}}, pad_value());
    for (const Twin& y : {take(x, picked, 2), take(padded, picked, 2), roll(x, {3}, {2}),
                          pad(x, {{3, 4}}, PadMode::reflect)}) {
      ASSERT_TRUE(matches_reference({transpose(y, {2, 0, 1})}));
      ASSERT_TRUE(matches_reference(split(y, y->array.shape[2], 2)));
    }
  }
}

TEST_P(Kernels, RepeatedTransposes) {
  for (const int64_t columns : {3, 17, 70}) {
    const Twin x = index(fresh({3, 45, 2 * columns}), {Ellipsis{}, Range{.step = 2}});
    for (const int64_t count : {2, 5, 17}) {
      ASSERT_TRUE(matches_reference({repeat(transpose(x, {0, 2, 1}), {count}, 0)}));
      ASSERT_TRUE(matches_reference({repeat(transpose(x, {2, 0, 1}), {count}, 1)}));
    }
  }
}

TEST_P(Kernels, ShufflesWithinPixels) {
  for (int64_t channels = 1; channels <= 9; ++channels) {
    for (const int64_t pixels : {21, 64, 333}) {
      const Twin x = fresh({pixels, channels});
      ASSERT_TRUE(matches_reference({flip(x, {0})}));
      ASSERT_TRUE(matches_reference({flip(x, {1})}));
      ASSERT_TRUE(matches_reference({index(x, {Ellipsis{}, Range{.stop = -1}})}));
      ASSERT_TRUE(matches_reference({pad(x, {{0, 0}, {0, 1}}, pad_value())}));
      ASSERT_TRUE(matches_reference({repeat(x, {3}, 0)}));
      ASSERT_TRUE(matches_reference({concatenate({x, fresh({pixels, 3}), fresh({pixels, 1})}, 1)}));
    }
  }
}

TEST_P(Kernels, Steps) {
  for (const int64_t step : {-4, -3, -2, -1, 2, 3, 4, 5, 8, 17}) {
    for (const int64_t count : kAroundVectorLengths) {
      // The last element read is the last of the buffer, so a whole period must not be loaded.
      const Twin x = fresh({3, (count - 1) * std::abs(step) + 1});
      ASSERT_TRUE(matches_reference({index(x, {Ellipsis{}, Range{.step = step}})}));
      const Storage stepped{.strides = {count * std::abs(step) * GetParam(), step * GetParam()}};
      ASSERT_TRUE(matches_reference({fresh({3, count})}, {{stepped}}));
    }
  }
}

TEST_P(Kernels, OutputsWithGapsOnEveryAxis) {
  for (const int64_t rows : {7, 33, 122}) {
    for (const int64_t columns : {2, 5, 16, 65}) {
      const Storage gapped{.strides = {4 * columns * GetParam(), 2 * GetParam()}};
      ASSERT_TRUE(matches_reference({fresh({rows, columns})}, {{gapped}}));
    }
  }
}

TEST_P(Kernels, RowsOfEveryLength) {
  for (int64_t length = 1; length <= 300; ++length) {
    const Twin x = fresh({3, length + 2});
    const Twin rows = slice(x, {0, 2}, {3, length});
    const Storage gapped{.strides = {(length + 1) * GetParam(), GetParam()}, .shift = length % 64};
    ASSERT_TRUE(matches_reference({rows}));
    ASSERT_TRUE(matches_reference({rows, flip(rows, {1}), constant(dtype(), {3, length}, pad_value())},
                                  {{gapped, gapped, gapped}}));
  }
}

TEST_P(Kernels, PaddedMaps) {
  for (const int64_t side : {2, 7, 14, 29, 64}) {
    const Twin x = fresh({5, side, side});
    for (const int64_t width : {1, 3, 18}) {
      const Widths widths = {{0, 0}, {width, 1}, {width, width}};
      ASSERT_TRUE(matches_reference({pad(x, widths, pad_value())}));
      for (const PadMode mode : {PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap}) {
        ASSERT_TRUE(matches_reference({pad(x, widths, mode)}));
      }
    }
  }
}

TEST_P(Kernels, EveryAlignment) {
  for (int64_t shift = 0; shift < 64; ++shift) {
    const Twin x = input(dtype(), {18, 67}, {.shift = shift * 7 % 64});
    const Storage shifted{.shift = shift};
    for (const Twin& y : {x, flip(x, {1}), transpose(x, {1, 0})})
      ASSERT_TRUE(matches_reference({y}, {{shifted}}));
  }
}

INSTANTIATE_TEST_SUITE_P(Bytes, Kernels, testing::Values(1, 2, 3, 4, 6, 8, 12, 16),
                         testing::PrintToStringParamName());

TEST(LargeElements, MoveWhole) {
  for (const int64_t size : {63, 65, 1000, 4097, 100'003}) {
    const Twin x = input(DType::opaque(size), {3, 4});
    const Bytes value = input(x->array.dtype, {}, {}, 1)->array.bytes;
    ASSERT_TRUE(matches_reference({transpose(x, {1, 0}), flip(x, {1}), pad(x, {{1, 0}}, value)}));
  }
}

}  // namespace
}  // namespace restride::test
