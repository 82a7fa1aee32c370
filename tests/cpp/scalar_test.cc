#include <cmath>
#include <limits>

#include "restride/restride.h"
#include "support/errors.h"

namespace restride::test {
namespace {

template <class T>
T encoded(const Scalar& scalar, DType dtype = DType::of<T>()) {
  T element{};
  scalar.encode(dtype, &element, "pad");
  return element;
}

TEST(Scalars, IntegersNeverPassThroughADouble) {
  constexpr int64_t kOdd = (int64_t{1} << 53) + 1;
  EXPECT_EQ(encoded<int64_t>(kOdd), kOdd);
  EXPECT_EQ(encoded<uint64_t>(~uint64_t{0}), ~uint64_t{0});
  EXPECT_EQ(encoded<int64_t>(std::numeric_limits<int64_t>::min()), std::numeric_limits<int64_t>::min());
  // Just above a tie, which a double would round down to.
  EXPECT_EQ(encoded<float>((int64_t{1} << 60) + (int64_t{1} << 36) + 1), 0x1.000002p60F);
  EXPECT_EQ(encoded<uint16_t>((int64_t{1} << 60) + (int64_t{1} << 52) + 1, bf16), 0x5d81);
}

TEST(Scalars, FloatsTruncateToIntegers) {
  EXPECT_EQ(encoded<int8_t>(2.5), 2);
  EXPECT_EQ(encoded<int8_t>(-128.9), -128);
  EXPECT_EQ(encoded<uint8_t>(255.9), 255);
}

TEST(Scalars, FloatsRoundToNearestEven) {
  EXPECT_EQ(encoded<uint16_t>(1 + 0x1p-8, bf16), 0x3f80);
  EXPECT_EQ(encoded<uint16_t>(1 + 0x3p-8, bf16), 0x3f82);
  EXPECT_EQ(encoded<uint16_t>(1 + 0x1p-8 + 0x1p-40, bf16), 0x3f81);
  EXPECT_EQ(encoded<uint16_t>(0x1p-24, f16), 0x0001);
  EXPECT_EQ(encoded<uint16_t>(-0.0, f16), 0x8000);
  EXPECT_EQ(encoded<uint16_t>(-INFINITY, f16), 0xfc00);
  EXPECT_TRUE(std::isnan(encoded<float>(NAN)));
}

TEST(Scalars, BooleansComplexNumbersAndRawBytes) {
  EXPECT_EQ(encoded<uint8_t>(true, boolean), 1);
  EXPECT_EQ(encoded<std::complex<float>>(3), std::complex<float>(3, 0));
  EXPECT_EQ(encoded<std::complex<float>>(std::complex<double>(1, -2)), std::complex<float>(1, -2));
  const uint32_t signalling_nan = 0x7fa00001;
  EXPECT_EQ(encoded<uint32_t>(Scalar::from_bytes(&signalling_nan, 4), f32), signalling_nan);

  uint32_t element = 1;
  Scalar().encode(DType::opaque(4), &element, "pad");
  EXPECT_EQ(element, 0U);
}

TEST(Scalars, ValuesThatDoNotFitAreRefused) {
  EXPECT_REFUSED(encoded<uint8_t>(256), ErrorKind::overflow, "pad", "256", "uint8");
  EXPECT_REFUSED(encoded<uint8_t>(-1), ErrorKind::overflow, "pad", "-1", "uint8");
  EXPECT_REFUSED(encoded<int64_t>(uint64_t{1} << 63), ErrorKind::overflow, "pad", "int64");
  EXPECT_THROW(encoded<int64_t>(0x1p63), Error);
  EXPECT_THROW(encoded<int32_t>(NAN), Error);
  EXPECT_THROW(encoded<uint16_t>(1e6, f16), Error);
  EXPECT_THROW(encoded<float>(std::complex<double>(1, 2)), Error);
  EXPECT_THROW(encoded<uint32_t>(1, DType::opaque(4)), Error);
  EXPECT_THROW(encoded<uint32_t>(Scalar::from_bytes("abc", 3)), Error);
}

}  // namespace
}  // namespace restride::test
