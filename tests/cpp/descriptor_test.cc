#include <limits>

#include "reference/layout.h"
#include "restride/restride.h"
#include "support/errors.h"

namespace restride::test {
namespace {

TEST(DTypes, ComeFromCppTypes) {
  struct Pixel {
    uint8_t r, g, b;
  };
  EXPECT_EQ(DType::of<bool>(), boolean);
  EXPECT_EQ(DType::of<int16_t>(), i16);
  EXPECT_EQ(DType::of<uint64_t>(), u64);
  EXPECT_EQ(DType::of<std::complex<float>>(), c64);
  EXPECT_EQ(DType::of<Pixel>(), DType::opaque(3));
}

TEST(DTypes, HaveNumPysNames) {
  EXPECT_EQ(u8.name(), "uint8");
  EXPECT_EQ(bf16.name(), "bfloat16");
  EXPECT_EQ(c128.name(), "complex128");
  EXPECT_EQ(DType::opaque(12).name(), "opaque12");
}

TEST(DTypes, OpaqueOnesDifferBySizeAndTag) {
  EXPECT_NE(DType::opaque(1, 7), DType::opaque(1, 8));
  EXPECT_NE(DType::opaque(4), f32);
  for (const int64_t size : {int64_t{-1}, int64_t{0}, int64_t{1} << 40})
    EXPECT_THROW(DType::opaque(size), Error);
}

TEST(Layouts, CommonNamesEqualTheGeneralNotation) {
  EXPECT_EQ(Layout("nhwc"), Layout("acdb"));
  EXPECT_EQ(Layout("ndhwc"), Layout("acdeb"));
  EXPECT_EQ(Layout("nChw16c"), Layout("aBcd16b"));
  EXPECT_EQ(Layout("OIhw4i16o4i"), Layout("ABcd4b16a4b"));
  EXPECT_NE(Layout("nChw16c"), Layout("nChw8c"));
  EXPECT_NE(Layout("nhwc"), Layout());
  EXPECT_TRUE(Layout("nchw").is_row_major());
  EXPECT_FALSE(Layout("nChw8c").is_row_major());
}

TEST(Layouts, DescribeTheirBlocks) {
  const Layout layout("OIhw4i16o4i");
  EXPECT_EQ(layout.name(), "OIhw4i16o4i");
  EXPECT_EQ(layout.rank(), 4);
  EXPECT_EQ(layout.block_count(), 3);
  EXPECT_EQ(layout.block_axis(1), 0);
  EXPECT_EQ(layout.block_size(2), 4);
  EXPECT_EQ(layout.lanes(1), 16);
  EXPECT_EQ(layout.lanes(2), 1);
  EXPECT_EQ(Layout("nhwc").axis_at(3), 1);
}

TEST(Layouts, BadNamesAreQuotedInTheError) {
  for (const char* name : {"nnhw", "nChw", "nchw16c", "nChw0c", "nChw16", "nChw16x", "nC16chw", "n-hw", "16c",
                           "nChw99999999999999999999c", "abcdefghijklm", "aB2b2b2b2b2b2b2b"}) {
    EXPECT_REFUSED(Layout(name), ErrorKind::value, name);
  }
}

TEST(Descriptors, DenseOnesKnowTheirStridesAndSize) {
  const TensorDesc plain(f32, {2, 3, 4});
  EXPECT_EQ(plain.strides(), (Dims{48, 16, 4}));
  EXPECT_EQ(plain.byte_size(), 96);
  EXPECT_EQ(TensorDesc(u8, {2, 3, 4, 5}, "nhwc").strides(), (Dims{60, 1, 15, 3}));
  EXPECT_EQ(TensorDesc(f64, {}).byte_size(), 8);
  EXPECT_EQ(TensorDesc(f64, {3, 0}).byte_range().size(), 0);
}

TEST(Descriptors, BlockedOnesCountUnusedLanes) {
  const TensorDesc desc(f32, {1, 17, 9, 5}, "nChw8c");
  EXPECT_EQ(desc.physical_shape(), (Dims{1, 3, 9, 5, 8}));
  EXPECT_EQ(desc.size(), 17 * 9 * 5);
  EXPECT_EQ(desc.byte_size(), 24 * 9 * 5 * 4);
  EXPECT_EQ(desc.to_string(), "float32 (1, 17, 9, 5) nChw8c");
  const reference::Shape weights = {20, 33, 3, 3};
  for (const char* layout : {"OIhw16i16o", "OIhw4i16o4i", "hwio", "cDbA3a2d"}) {
    const Dims physical(reference::PhysicalAxes(layout, weights).shape());
    EXPECT_EQ(TensorDesc(i8, weights, layout).physical_shape(), physical) << layout;
  }
}

TEST(Descriptors, StridedOnesKnowTheirRange) {
  const TensorDesc desc = TensorDesc::strided(f32, {3, 5, 2}, {-100, 7, 0});
  EXPECT_EQ(desc.byte_range().begin, -200);
  EXPECT_EQ(desc.byte_range().end, 32);
  EXPECT_EQ(desc.byte_size(), 120);
  EXPECT_FALSE(desc.is_dense());
}

TEST(Descriptors, StridesThatAreNeverSteppedDoNotCount) {
  const TensorDesc desc = TensorDesc::strided(f32, {1, 5}, {-77, 4});
  EXPECT_TRUE(desc.is_dense());
  EXPECT_EQ(desc, TensorDesc(f32, {1, 5}));
  EXPECT_NE(desc, TensorDesc::strided(f32, {1, 5}, {20, 8}));
  EXPECT_NE(desc, TensorDesc(i32, {1, 5}));
}

TEST(Descriptors, ReshapeAsViewsWhereStridesAllow) {
  EXPECT_EQ(TensorDesc(f32, {2, 3, 4}).reshaped({-1, 6}), TensorDesc(f32, {4, 6}));
  const TensorDesc rows = TensorDesc::strided(u8, {4, 6, 10}, {-600, -100, 2});
  EXPECT_EQ(rows.reshaped({24, 2, 5}), TensorDesc::strided(u8, {24, 2, 5}, {-100, 10, 2}));
  EXPECT_EQ(rows.reshaped({4, 60}), std::nullopt);
  EXPECT_EQ(TensorDesc(f32, {2, 3, 4, 5}, "nhwc").reshaped({2, 3, 20}),
            TensorDesc::strided(f32, {2, 3, 20}, {240, 4, 12}));
  EXPECT_EQ(TensorDesc(f32, {1, 17, 2, 2}, "nChw8c").reshaped({68}), std::nullopt);
  EXPECT_REFUSED(rows.reshaped({7, -1}), ErrorKind::value, "reshape", "7");
}

TEST(Descriptors, RefuseNonsense) {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  EXPECT_REFUSED(TensorDesc(f32, {2, -3}), ErrorKind::value, "-3");
  EXPECT_REFUSED(TensorDesc(f32, {2, 3}, "nhwc"), ErrorKind::value, "nhwc", "(2, 3)");
  EXPECT_REFUSED(TensorDesc(f32, Dims(65, 1)), ErrorKind::value, "65");
  EXPECT_THROW(TensorDesc::strided(f32, {2, 3}, {4}), Error);
  EXPECT_THROW(TensorDesc(u8, {int64_t{1} << 32, int64_t{1} << 32}), Error);
  EXPECT_THROW(TensorDesc(u8, {1, kMax - 1, 1, 1}, "nChw16c"), Error);
  EXPECT_THROW(TensorDesc::strided(u8, {3}, {kMax}), Error);
  EXPECT_THROW(TensorDesc::strided(u8, {2, 2}, {kMax - 8, -kMax}), Error);
}

}  // namespace
}  // namespace restride::test
