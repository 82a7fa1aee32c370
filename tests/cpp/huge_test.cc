// Offsets and counts that do not fit in 32 bits. The `Slow` tests need 9 GB and run if RESTRIDE_TEST_SLOW is
// set.
#include <cstdlib>

#include "support/check.h"

namespace restride::test {
namespace {

TEST(Huge, SmallViewOfAHugeArray) {
  constexpr int64_t kRow = (int64_t{1} << 31) + 7;
  const GuardedPages pages(4 * kRow);  // only the pages that are touched take memory
  const View all(pages.begin(), {4, kRow});
  const Bytes corner = {1, 2, 3, 4, 5, 6, 7, 8};
  for (const std::string_view name : available_simd()) {
    const ScopedSimd scope(name);
    const View last_columns(pages.begin() + kRow - 2, TensorDesc::strided(u8, {4, 2}, {kRow, 1}));
    fill(last_columns, 0);
    copy(ConstView(corner.data(), {4, 2}), last_columns);
    EXPECT_EQ(pages.begin()[4 * kRow - 1], 8);
    Bytes turned(8);
    copy(restride::rot90(restride::slice(all, {0, kRow - 2}, {4, 2})), View(turned.data(), {2, 4}));
    EXPECT_EQ(turned, (Bytes{2, 4, 6, 8, 1, 3, 5, 7})) << name;
  }
}

/// The parameter is the shape of a matrix of bytes.
class Slow : public testing::TestWithParam<std::pair<int64_t, int64_t>> {
 protected:
  void SetUp() override {
    if (std::getenv("RESTRIDE_TEST_SLOW") == nullptr) GTEST_SKIP() << "set RESTRIDE_TEST_SLOW=1 to run this";
  }

  /// Checks that `operation` puts at (i, j) the input's byte number `source(i, j, rows, columns)`.
  template <class Operation, class Source>
  static void check(Operation operation, Source source) {
    // Unlike the position's low bits, its hash differs between positions that are 2^31 or 2^32 apart.
    const auto byte_at = [](uint64_t position) {
      return static_cast<uint8_t>(position * 0x9e3779b97f4a7c15 >> 56);
    };
    const auto [rows, columns] = GetParam();
    const int64_t size = rows * columns;
    const GuardedPages input_pages(size), output_pages(size);
    uint8_t* const x = input_pages.end() - size;
    uint8_t* const y = output_pages.end() - size;
    for (int64_t i = 0; i < size; ++i) x[i] = byte_at(i);

    const Value result = operation(Value(ConstView(x, {rows, columns})));
    const Plan plan({}, {result});
    EXPECT_EQ(plan.passes(), 1);
    plan.run({}, {y});
    int64_t wrong = 0;
    const uint8_t* next = y;
    for (int64_t i = 0, height = result.shape()[0], width = result.shape()[1]; i < height; ++i) {
      for (int64_t j = 0; j < width; ++j) wrong += *next++ != byte_at(source(i, j, rows, columns));
    }
    EXPECT_EQ(wrong, 0) << plan.explain();
  }
};

TEST_P(Slow, Roll) {
  check([](const Value& x) { return restride::roll(x, 5); },
        [](int64_t i, int64_t j, int64_t rows, int64_t columns) {
          return i * columns + j - 5 + (i * columns + j < 5 ? rows * columns : 0);
        });
}

TEST_P(Slow, Flip) {
  check([](const Value& x) { return restride::flip(x); },
        [](int64_t i, int64_t j, int64_t rows, int64_t columns) { return (rows - i) * columns - 1 - j; });
}

TEST_P(Slow, Transpose) {
  check([](const Value& x) { return restride::transpose(x); },
        [](int64_t i, int64_t j, int64_t, int64_t columns) { return j * columns + i; });
}

// Just under 2^31 elements, just over, and exactly 2^32.
INSTANTIATE_TEST_SUITE_P(Huge, Slow,
                         testing::Values(std::pair{46'340, 46'341}, std::pair{715'827'883, 3},
                                         std::pair{65'536, 65'536}));

}  // namespace
}  // namespace restride::test
