// Offsets and counts that do not fit in 32 bits. In the emulator, the `Slow` tests run if RESTRIDE_TEST_SLOW
// is set.
#include <gtest/gtest.h>

#include <cstdlib>

#include "device_memory.h"

namespace restride::test {
namespace {

// Differs between positions that are 2^31 or 2^32 apart.
uint8_t byte_at(uint64_t position) { return position * 0x9e3779b97f4a7c15 >> 56; }

TEST(Huge, RowsThatLieGigabytesApart) {
  constexpr int64_t kRows = 3;
  constexpr int64_t kPitch = (int64_t{1} << 31) + 7;
  constexpr int64_t kLength = 700;
  const GuardedPages pages((kRows - 1) * kPitch + kLength);  // only the pages that are touched take memory
  Bytes dense(kRows * kLength);
  Bytes turned(dense.size());
  for (size_t i = 0; i < dense.size(); ++i) dense[i] = byte_at(i);
  const Mirror far(pages.begin(), pages.size()), source(dense), target(turned);
  const View rows = far.view(TensorDesc::strided(u8, {kRows, kLength}, {-kPitch, 1}), (kRows - 1) * kPitch);

  copy(source.view({u8, {kRows, kLength}}), rows);
  copy(restride::transpose(rows), target.view({u8, {kLength, kRows}}));
  far.download();
  target.download();
  for (int64_t i = 0; i < kRows * kLength; ++i) {
    ASSERT_EQ(pages.begin()[(kRows - 1 - i / kLength) * kPitch + i % kLength], dense[i]) << i;
    ASSERT_EQ(turned[i % kLength * kRows + i / kLength], dense[i]) << i;
  }
}

/// The parameter is the shape of a matrix of bytes.
class Slow : public testing::TestWithParam<std::pair<int64_t, int64_t>> {};

TEST_P(Slow, RollAndTranspose) {
  if (!on_real_gpu && std::getenv("RESTRIDE_TEST_SLOW") == nullptr)
    GTEST_SKIP() << "set RESTRIDE_TEST_SLOW=1";
  const int64_t rows = GetParam().first;
  const int64_t columns = GetParam().second;
  const int64_t size = rows * columns;
  const GuardedPages input_pages(size), output_pages(size);
  uint8_t* const input = input_pages.end() - size;
  uint8_t* const output = output_pages.end() - size;
  for (int64_t i = 0; i < size; ++i) input[i] = byte_at(i);
  const Mirror source(input, size), target(output, size);
  const Value x = source.view({u8, {rows, columns}});

  const auto count_wrong = [&](const Value& result, auto origin) {
    copy(result, target.view(result.dense_desc()));
    target.download();
    int64_t wrong = 0;
    for (int64_t i = 0; i < size; ++i) wrong += output[i] != byte_at(origin(i));
    return wrong;
  };
  EXPECT_EQ(count_wrong(restride::roll(x, 5), [&](int64_t i) { return i < 5 ? i - 5 + size : i - 5; }), 0);
  EXPECT_EQ(count_wrong(restride::transpose(x), [&](int64_t i) { return i % rows * columns + i / rows; }), 0);
}

// Just under 2^31 elements, just over, and past 2^32.
INSTANTIATE_TEST_SUITE_P(Huge, Slow,
                         testing::Values(std::pair{46'340, 46'341}, std::pair{715'827'883, 3},
                                         std::pair{65'537, 65'536}));

}  // namespace
}  // namespace restride::test
