// Tables of the cases that inference engines rely on. Each must also compile to one pass.
#include "reference/numbers.h"
#include "support/check.h"

namespace restride::test {
namespace {

using reference::array_of;
using reference::for_each_index;
using reference::values_of;

const std::vector<DType> kWidths = {u8, u16, u32, u64};

TEST(Conformance, Slice) {
  for (const DType dtype : kWidths) {
    int cases = 0;
    Shape shape;
    for (const int64_t next_extent : {4, 5, 6, 7, 8, 9}) {
      shape.push_back(next_extent);
      const Twin x = input(dtype, shape);
      for_each_index(Shape(shape.size(), 3), [&](const Shape& choices) {
        if (HasFailure()) return;
        Shape offsets, sizes;
        for (size_t axis = 0; axis < shape.size(); ++axis) {
          offsets.push_back(Shape{0, 1, 3}[choices[axis]]);
          sizes.push_back(Shape{shape[axis], shape[axis] - 3, 1}[choices[axis]]);
        }
        EXPECT_TRUE(matches_reference({slice(x, offsets, sizes)}));
        ++cases;
      });
    }
    ASSERT_EQ(cases, 1092);
  }
}

TEST(Conformance, Split) {
  for (const DType dtype : {i8, i16, i32, i64, u8, u16, u32, u64, f16, f32}) {
    for (int64_t rank = 1; rank <= 4; ++rank) {
      for (int64_t axis = -rank; axis < rank; ++axis) {
        for (int64_t parts = 2; parts <= 4; ++parts) {
          Shape shape = {5, 2, 3, 7};
          shape.resize(rank);
          shape[(axis + rank) % rank] *= parts;
          ASSERT_TRUE(matches_reference(split(input(dtype, shape), parts, axis)));
        }
      }
    }
  }
}

TEST(Conformance, SplitWrittenOut) {
  struct Case {
    Shape shape;
    int64_t axis;
    std::vector<std::vector<double>> parts;
  };
  const std::vector<Case> cases = {
      {{6, 2}, 1, {{0, 2, 4, 6, 8, 10}, {1, 3, 5, 7, 9, 11}}},
      {{6, 2}, 0, {{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}}},
      {{12}, -1, {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {9, 10, 11}}},
      {{2, 3, 2}, -2, {{0, 1, 6, 7}, {2, 3, 8, 9}, {4, 5, 10, 11}}},
  };
  for (const auto& [shape, axis, expected] : cases) {
    const Twin x = input(array_of(f32, shape, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
    const Twins parts = split(x, std::ssize(expected), axis);
    for (size_t i = 0; i < parts.size(); ++i) EXPECT_EQ(values_of(parts[i]->array), expected[i]);
    EXPECT_TRUE(matches_reference(parts));
  }
}

/// Every kind of pad, with these widths on the channels and unequal ones of 0 to 3 on the other axes.
void check_pads(const Twin& x, PadWidth channels, Random& random) {
  const auto draw_widths = [&] {
    Widths widths(x->array.rank());
    for (PadWidth& width : widths) {
      width.before = random.between(0, 3);
      width.after = (width.before + random.between(1, 3)) % 4;
    }
    widths[1] = channels;
    return widths;
  };
  for (const double value : {0.0, 1.0, 2.5, -1.0})
    ASSERT_TRUE(matches_reference({pad(x, draw_widths(), value)}));
  for (const PadMode mode : {PadMode::edge, PadMode::reflect, PadMode::symmetric}) {
    ASSERT_TRUE(matches_reference({pad(x, draw_widths(), mode)}));
  }
}

class PadConformance : public testing::TestWithParam<const char*> {};

TEST_P(PadConformance, EveryModeAndType) {
  const std::vector<std::pair<int64_t, PadWidth>> channel_cases = {
      {16, {0, 0}}, {16, {16, 32}}, {16, {1, 3}}, {17, {2, 1}}};
  Random random(0);
  for (const int64_t height : {5, 10}) {
    for (const DType dtype : {f32, bf16, i8}) {
      for (const auto& [channels, widths] : channel_cases) {
        Shape shape = {3, channels, height, 5, 5};
        shape.resize(Layout(GetParam()).rank());
        ASSERT_NO_FATAL_FAILURE(check_pads(input(dtype, shape, {GetParam()}), widths, random));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Layouts, PadConformance,
                         testing::Values("nchw", "nhwc", "nChw8c", "nChw16c", "ncdhw", "ndhwc", "nCdhw8c",
                                         "nCdhw16c"),
                         [](const auto& layout) { return layout.param; });

TEST(Conformance, Broadcast) {
  for (const DType dtype : kWidths) {
    Shape shape;
    for (const int64_t next_extent : {3, 2, 5, 1, 4, 2, 7}) {
      shape.push_back(next_extent);
      for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        ASSERT_TRUE(matches_reference({broadcast_to(input(dtype, {shape[axis]}), shape, axis)}));
        Shape trailing(shape.begin() + axis, shape.end());
        ASSERT_TRUE(matches_reference({broadcast_to(input(dtype, trailing), shape)}));
        trailing[trailing.size() / 2] = 1;
        ASSERT_TRUE(matches_reference({broadcast_to(input(dtype, trailing), shape)}));
      }
      ASSERT_TRUE(matches_reference({broadcast_to(input(dtype, {}), shape)}));
    }
  }
}

TEST(Conformance, ConcatenateSplitTranspose) {
  const Twins halves = split(concatenate({input(i32, {400, 1}), input(i32, {600, 1}, {}, 1)}, 0), 2, 0);
  EXPECT_TRUE(matches_reference({transpose(halves[0], {1, 0}), transpose(halves[1], {1, 0})}));
}

}  // namespace
}  // namespace restride::test
