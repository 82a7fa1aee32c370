// The overlap rule: an output may overlap an input, which is then read first, but not itself or another
// output.
#include <set>

#include "support/check.h"
#include "support/errors.h"

namespace restride::test {
namespace {

/// A view at a random place in an arena, and the position there of each of its bytes.
struct Scattered {
  View view;
  Shape positions;
};

Scattered scatter(Bytes& arena, int64_t offset, DType dtype, const Shape& shape, const Shape& strides) {
  const int64_t origin = std::ssize(arena) / 2 + offset;
  Shape positions;
  reference::for_each_index(shape, [&](const Shape& index) {
    const int64_t first = std::inner_product(index.begin(), index.end(), strides.begin(), origin);
    for (int64_t byte = 0; byte < dtype.size(); ++byte) positions.push_back(first + byte);
  });
  return {View(static_cast<void*>(&arena[origin]), TensorDesc::strided(dtype, shape, strides)), positions};
}

/// Copies between random views of one arena, with up to `max_outputs` at a time.
void check_the_rule(int max_outputs, const std::function<Shape(Random&)>& draw_shape,
                    const std::function<int64_t(Random&, size_t axis, DType)>& draw_stride) {
  int refused = 0, read_first = 0;
  for (uint64_t seed = 0; seed < 10000; ++seed) {
    Random random(seed);
    Bytes arena(1024);
    random.fill(arena);
    Bytes expected = arena;
    std::vector<Value> values;
    std::vector<View> outs;
    std::multiset<int64_t> written;
    Shape read;
    for (int64_t count = random.between(1, max_outputs); count > 0; --count) {
      const DType dtype = random.pick({u8, i16, f32});
      const Shape shape = draw_shape(random);
      const auto draw_view = [&] {
        Shape strides;
        for (size_t axis = 0; axis < shape.size(); ++axis)
          strides.push_back(draw_stride(random, axis, dtype));
        return scatter(arena, random.between(-40, 40), dtype, shape, strides);
      };
      const Scattered from = draw_view(), to = draw_view();
      for (size_t i = 0; i < to.positions.size(); ++i)
        expected.at(to.positions[i]) = arena.at(from.positions[i]);
      written.insert_range(to.positions);
      read.append_range(from.positions);
      values.emplace_back(from.view);
      outs.push_back(to.view);
    }

    if (std::ranges::adjacent_find(written) != written.end()) {
      expected = arena;
      EXPECT_REFUSED(copy(values, outs), ErrorKind::value, "overlap") << "seed " << seed;
      ++refused;
    } else {
      copy(values, outs);
      read_first += std::ranges::any_of(read, [&](int64_t at) { return written.contains(at); }) ? 1 : 0;
    }
    ASSERT_TRUE(arena == expected) << "seed " << seed;
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(read_first, 1000);
}

TEST(Aliasing, RandomViewsOfOneArenaFollowTheRule) {
  const auto draw_shape = [](Random& random) {
    Shape shape(random.between(1, 3));
    for (int64_t& extent : shape) extent = random.between(1, 4);
    return shape;
  };
  check_the_rule(2, draw_shape, [](Random& random, size_t, DType dtype) {
    const int64_t steps = random.between(-12, 12);
    return steps * (random.one_in(8) ? 1 : dtype.size());
  });
}

TEST(Aliasing, RandomColumnsOfOneMatrixFollowTheRule) {
  const auto draw_shape = [](Random& random) { return Shape{random.between(1, 3), random.between(1, 2)}; };
  check_the_rule(6, draw_shape, [](Random& random, size_t axis, DType dtype) {
    return axis == 0 ? random.pick({70, 70, 70, -70, 140, 69}) : dtype.size() * random.pick({1, 1, -1, 3});
  });
}

constexpr int64_t kFourGiB = int64_t{1} << 32;

TEST(Aliasing, IsJudgedOnAllBitsOfAnAddress) {
  const GuardedPages pages(2 * kFourGiB + 8);  // only the pages that are touched take memory
  const auto ends = [&](int64_t first, int64_t stride) {
    return View(pages.begin() + first, TensorDesc::strided(u8, {2}, {stride}));
  };
  const ConstView letters(reinterpret_cast<const uint8_t*>("ab"), {2});
  EXPECT_REFUSED(copy({letters, letters}, {ends(0, 2 * kFourGiB), ends(kFourGiB, kFourGiB)}),
                 ErrorKind::value, "overlap");
  copy({letters, letters}, {ends(0, 2 * kFourGiB), ends(kFourGiB, 1)});
  copy(ends(0, 2 * kFourGiB), ends(2 * kFourGiB, -2 * kFourGiB));
  const uint8_t* const at = pages.begin();
  EXPECT_EQ((Bytes{at[0], at[kFourGiB], at[kFourGiB + 1], at[2 * kFourGiB]}), (Bytes{'b', 'a', 'b', 'a'}));
}

/// The parameter is a number of bytes. These need 9 GB, and run if RESTRIDE_TEST_SLOW is set.
class SlowAliasing : public testing::TestWithParam<int64_t> {};

TEST_P(SlowAliasing, HalvesSwapAndGetABorderInPlace) {
  if (std::getenv("RESTRIDE_TEST_SLOW") == nullptr) GTEST_SKIP() << "set RESTRIDE_TEST_SLOW=1 to run this";
  // Words that differ everywhere, so that no lost bit of an offset can hide.
  const int64_t words = GetParam() / 8, half = words / 2;
  const GuardedPages pages(8 * words);
  uint64_t* const x = reinterpret_cast<uint64_t*>(pages.end()) - words;
  std::iota(x, x + words, 0);

  const View all(pages.end() - 8 * words, {8 * words});
  const std::vector<Value> parts = restride::split_sizes(all, {8, 8 * half - 8, -1});
  copy(restride::pad(restride::concatenate({parts[2], parts[1]}), {{0, 8}}, 255), all);
  int64_t wrong = 0;
  for (int64_t i = 0; i < words - 1; ++i)
    wrong += static_cast<int64_t>(x[i]) != (i < words - half ? half + i : i - (words - half) + 1);
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(x[words - 1], UINT64_MAX);
}

INSTANTIATE_TEST_SUITE_P(Huge, SlowAliasing, testing::Values(kFourGiB / 2 - 8, kFourGiB / 2 + 8, kFourGiB));

}  // namespace
}  // namespace restride::test
