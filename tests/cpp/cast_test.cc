#include <cmath>

#include "reference/numbers.h"
#include "support/check.h"

namespace restride::test {
namespace {

const std::vector<DType> kSources = {i8, u8, i16, u16, i32, u32, f16, bf16, f32, f64};
const std::vector<DType> kFloats = {f16, bf16, f32, f64};

Array array_of_bits(DType dtype, const std::vector<uint64_t>& patterns) {
  return reference::generate(dtype, {std::ssize(patterns)}, [&](const Shape& i) {
    return reinterpret_cast<const uint8_t*>(&patterns[i[0]]);
  });
}

/// Every pattern of a narrow type. For a wide one, those whose low bits lie at and beside a half at each
/// position: whatever a cast drops, these are its ties, with even and odd bits above.
std::vector<uint64_t> hard_patterns(DType dtype) {
  const int64_t bits = 8 * dtype.size();
  if (bits <= 16) {
    std::vector<uint64_t> all(size_t{1} << bits);
    std::ranges::iota(all, 0);
    return all;
  }

  // The bits above the fraction: for floats, exponents near the limits of each type; for integers, a
  // leading 1.
  std::vector<std::pair<uint64_t, int>> heads;  // with the number of bits below them
  if (dtype == f64) {
    for (const int64_t middle :
         {2, 1023 - 149, 1023 - 133, 1023 - 126, 1023 - 24, 1023 - 14, 1023, 1023 + 15, 1023 + 127, 2045}) {
      for (int64_t exponent = middle - 2; exponent <= middle + 2; ++exponent)
        heads.emplace_back(exponent, 52);
    }
  } else if (dtype == f32) {
    for (uint64_t exponent = 0; exponent < 256; ++exponent) heads.emplace_back(exponent, 23);
  } else {
    for (int below = 0; below < 32; ++below) heads.emplace_back(1, below);
  }

  std::vector<uint64_t> patterns;
  for (const auto& [head, below] : heads) {
    const uint64_t one = uint64_t{1} << below;
    for (uint64_t half = 1; half <= one; half *= 2) {
      for (const uint64_t tie : {half, 3 * half, one - half}) {
        for (const uint64_t fraction : {tie - 1, tie, tie + 1}) {
          const uint64_t positive = head * one + fraction % one;
          patterns.push_back(positive);
          patterns.push_back(dtype.is_float() ? positive | uint64_t{1} << (bits - 1) : -positive);
        }
      }
    }
  }
  return patterns;
}

TEST(Casts, TheReferenceRoundsOnceToNearestEven) {
  const auto rounded = [](DType dtype, double value) {
    return reference::decode(dtype, reference::encode(dtype, value).data());
  };
  EXPECT_EQ(reference::encode(f16, 1), (Bytes{0x00, 0x3c}));
  EXPECT_EQ(reference::encode(bf16, -2), (Bytes{0x00, 0xc0}));
  EXPECT_EQ(rounded(f16, 2049), 2048);
  EXPECT_EQ(rounded(f16, 2051), 2052);
  EXPECT_EQ(rounded(f16, 65519), 65504);
  EXPECT_EQ(rounded(f16, 65520), INFINITY);
  EXPECT_EQ(rounded(f16, 0x1p-25), 0);
  EXPECT_EQ(rounded(f16, 0x1.8p-24), 0x1p-23);
  EXPECT_EQ(rounded(bf16, 1 + 0x1p-8 + 0x1p-40), 1 + 0x1p-7);
  // The same code serves float32, where the processor can confirm it.
  for (const double value : reference::values_of(array_of_bits(f64, hard_patterns(f64)))) {
    if (std::isnan(value)) continue;
    ASSERT_EQ(rounded(f32, value), static_cast<float>(value)) << std::hexfloat << value;
  }
}

TEST(Casts, TiesSubnormalsAndInfinities) {
  for (const DType from : kSources) {
    const Twin x = input(array_of_bits(from, hard_patterns(from)));
    for (const DType to : kFloats) EXPECT_TRUE(matches_reference({astype(x, to)}));
  }
}

TEST(Casts, AfterEachKindOfMove) {
  for (const DType from : kSources) {
    for (const DType to : kFloats) {
      for (const int64_t length : {1, 7, 16, 33, 131}) {
        const Twin x = input(from, {19, length, 3}, {.shift = length});
        const Twin y = astype(x, to);
        ASSERT_TRUE(matches_reference({flip(y, {0})}));
        ASSERT_TRUE(matches_reference({transpose(y, {2, 0, 1})}));
        ASSERT_TRUE(matches_reference({transpose(y, {1, 2, 0})}));
        ASSERT_TRUE(matches_reference({pad(y, {{1, 0}}, 0.1), astype(pad(x, {{0, 1}}, 114.0), to)}));
      }
    }
  }
}

TEST(Casts, KeepTheirRoundingBetweenMoves) {
  const Twin x = input(array_of_bits(f32, hard_patterns(f32)));
  for (const DType narrow : {f16, bf16}) {
    EXPECT_TRUE(matches_reference({astype(flip(astype(flip(x, {0}), narrow), {0}), f32)}));
  }
}

TEST(Casts, JoinInputsOfDifferentTypes) {
  const Twins columns = {astype(input(u8, {100, 3}), f32), input(f32, {100, 1}),
                         astype(input(f16, {100, 2}), f32)};
  EXPECT_TRUE(matches_reference({concatenate(columns, 1)}));
}

TEST(Casts, OnlyToFloatsOrToTheSameType) {
  for (const DType from : {boolean, i64, u64, c64, DType::opaque(2)}) {
    EXPECT_TRUE(can_cast(from, from));
    EXPECT_FALSE(can_cast(from, f32));
  }
  EXPECT_FALSE(can_cast(f32, i32));
  EXPECT_FALSE(can_cast(u8, u16));
  EXPECT_FALSE(can_cast(f32, c64));
}

}  // namespace
}  // namespace restride::test
