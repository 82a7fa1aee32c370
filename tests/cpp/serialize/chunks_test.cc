#include "restride/chunks.h"

#include <set>

#include "serialize/support.h"
#include "support/errors.h"
#include "support/random_chain.h"

namespace restride::test {
namespace {

Chunking random_chunking(const Dims& shape, Random& random) {
  Chunking chunking;
  for (int64_t left : shape) {
    Shape& lengths = chunking.emplace_back();
    for (; left > 0; left -= lengths.back()) lengths.push_back(random.between(0, left));
  }
  return chunking;
}

Window random_window(const Dims& shape, Random& random) {
  Window window;
  for (const int64_t extent : shape) {
    window.offsets.push_back(random.between(0, std::max<int64_t>(extent - 1, 0)));
    window.sizes.push_back(random.between(std::min<int64_t>(extent, 1), extent - window.offsets.back()));
  }
  return window;
}

Value value_of(const ChunkPart& part, Span<Value> inputs, Span<Chunking> chunkings) {
  Dims offsets = part.window.offsets;
  for (size_t axis = 0; axis < offsets.size(); ++axis) {
    const Shape& lengths = chunkings[part.input][axis];
    offsets[axis] = std::accumulate(lengths.begin(), lengths.begin() + part.chunk[axis], offsets[axis]);
    EXPECT_LE(part.window.offsets[axis] + part.window.sizes[axis], lengths.at(part.chunk[axis]));
  }
  return slice(inputs[part.input], offsets, part.window.sizes);
}

std::set<Shape> chunks_read(const ChunkedResult& result, const Window& window) {
  std::set<Shape> chunks;
  for (const ChunkPart& part : result.parts_read(window))
    chunks.emplace(part.chunk.begin(), part.chunk.end());
  return chunks;
}

TEST(Chunks, WindowsOfRandomChainsMatchTheReference) {
  for (uint64_t seed = 0; seed < 4000; ++seed) {
    Random random(seed);
    const Twin y = random_chain(seed, 1 << 10, 8).results.back();
    std::vector<Value> inputs = to_values(leaves_of({y}));
    if (!inputs.empty() && random.one_in(4)) inputs.pop_back();
    std::vector<Chunking> chunkings;
    chunkings.reserve(inputs.size());
    for (const Value& x : inputs) chunkings.push_back(random_chunking(x.shape(), random));
    const ChunkedResult result(y->value, inputs, chunkings);

    const int64_t max_bytes = random.between(y->value.dtype().size(), 2000);
    int64_t largest = y->value.dtype().size();
    for (size_t axis = 0; const Shape& lengths : result.suggest_chunking(max_bytes)) {
      ASSERT_EQ(std::accumulate(lengths.begin(), lengths.end(), int64_t{0}), y->array.shape.at(axis++));
      largest *= std::ranges::max(lengths);
    }
    ASSERT_LE(largest, max_bytes) << "seed " << seed;

    const Window window = random_window(y->value.shape(), random);
    std::vector<Value> parts;
    for (const ChunkPart& part : result.parts_read(window))
      parts.push_back(value_of(part, inputs, chunkings));
    const Array expected =
        slice(y, {window.offsets.begin(), window.offsets.end()}, {window.sizes.begin(), window.sizes.end()})
            ->array;
    Image image(expected.dtype, expected.shape, {});
    image.write(expected);
    const Placed output(image, Position::back);
    output.poison();
    copy(result.assemble(window, parts), output.view());
    ASSERT_EQ(output.difference(y->was_cast), "") << "seed " << seed << '\n' << listing({y});
  }
}

class ChunkedSquare : public testing::Test {
 protected:
  ChunkedResult of(const Value& y) const { return {y, {x_}, {Chunking(2, Shape(4, 100))}}; }

  const Value x_{TensorDesc(f32, {400, 400})};
};

TEST_F(ChunkedSquare, OnlyTheChunksThatAreNeededAreRead) {
  using Chunks = std::set<Shape>;
  EXPECT_EQ(chunks_read(of(transpose(x_)), {{0, 300}, {100, 100}}), (Chunks{{3, 0}}));
  EXPECT_EQ(chunks_read(of(pad(x_, {{5, 5}})), {{0, 0}, {5, 410}}), Chunks{});
  EXPECT_EQ(chunks_read(of(pad(x_, {{5, 5}}, PadMode::wrap)), {{0, 0}, {105, 105}}),
            (Chunks{{0, 0}, {0, 3}, {3, 0}, {3, 3}}));
  EXPECT_EQ(chunks_read(of(slice(x_, {0, 0}, {2, 1}, {399, 1})), {{0, 0}, {2, 1}}), (Chunks{{0, 0}, {3, 0}}));
  EXPECT_EQ(chunks_read(of(reshape(x_, {-1})), {{390}, {20}}), (Chunks{{0, 0}, {0, 3}}));
}

TEST_F(ChunkedSquare, APartIsNoLargerThanWhatIsRead) {
  const auto parts = of(pad(x_, {{5, 0}, {0, 0}}, PadMode::wrap)).parts_read({{0, 110}, {5, 20}});
  ASSERT_EQ(parts.size(), 1);
  EXPECT_EQ(parts[0].window, (Window{{95, 10}, {5, 20}}));
}

TEST_F(ChunkedSquare, SuggestedChunksFollowTheInput) {
  const Shape same(4, 100);
  const auto chunks = [&](const Value& y) { return of(y).suggest_chunking(1 << 20); };
  EXPECT_EQ(chunks(transpose(pad(x_, {{3, 4}, {0, 0}}))), (Chunking{same, {103, 100, 100, 104}}));
  EXPECT_EQ(chunks(slice(x_, {389, 0}, {39, 400}, {-10, 1})), (Chunking{{9, 10, 10, 10}, same}));
  EXPECT_EQ(chunks(reshape(x_, {20, 20, 400})), (Chunking{{5, 5, 5, 5}, {20}, same}));
  EXPECT_EQ(chunks(restride::stack({x_, x_})), (Chunking{{1, 1}, same, same}));
  EXPECT_EQ(of(x_).suggest_chunking(10000), Chunking(2, Shape(8, 50)));
}

TEST(Chunks, AWindowCostsNothingOfTheWhole) {
  const int64_t n = 1000003;
  const Value x(TensorDesc(u8, {n, n + 2}));
  const Value y = transpose(reshape(transpose(roll(x, {7, 7}, {0, 1})), {n, n + 2}));
  const ChunkedResult result(y, {x}, {Chunking{{n - 5, 5}, {5, n - 3}}});
  const Window window{{0, 0}, {4, 4}};
  std::vector<Value> parts;
  for (const ChunkPart& part : result.parts_read(window))
    parts.emplace_back(TensorDesc(u8, part.window.sizes));
  EXPECT_LE(Plan(parts, {result.assemble(window, parts)}).workspace_size(), 16 * n);
}

TEST_F(ChunkedSquare, BadArgumentsAreRefused) {
  EXPECT_REFUSED(ChunkedResult(x_, {x_}, {Chunking{{400}, {399}}}), ErrorKind::value, "(399,)", "axis 1");
  EXPECT_REFUSED(ChunkedResult(x_, {x_}, {Chunking{{400}, {401, -1}}}), ErrorKind::value, "(401, -1)");
  EXPECT_REFUSED(ChunkedResult(x_, {}, {}), ErrorKind::value, "no address and no chunks");
  EXPECT_REFUSED(of(x_).parts_read({{0, 399}, {1, 2}}), ErrorKind::index, "axis 1");
  EXPECT_REFUSED(of(x_).assemble({{0, 0}, {1, 2}}, {}), ErrorKind::value, "0 parts", "reads 1");
  EXPECT_REFUSED(of(x_).assemble({{0, 0}, {1, 2}}, {full(f64, {1, 2}, 0)}), ErrorKind::value, "float64");
  Value deep = x_;
  for (int i = 0; i < 500; ++i) deep = flip(deep, {0});
  EXPECT_EQ(of(deep).parts_read({{0, 0}, {1, 1}}).size(), 1);
  EXPECT_REFUSED(of(flip(deep)), ErrorKind::value, "500 operations deep");
}

}  // namespace
}  // namespace restride::test
