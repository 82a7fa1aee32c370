#include <gmock/gmock.h>

#include <functional>

#include "floats.h"

namespace restride::test {
namespace {

class LoopAdder : public Adder {
 public:
  int calls = 0;

  Value sum(const Value& x, int axis) override {
    ++calls;
    const std::vector<float> terms = elements_of(moveaxis(x, {axis}, {0}));
    std::vector<float> total(terms.size() / x.shape()[axis]);
    for (size_t i = 0; i < terms.size(); ++i) total[i % total.size()] += terms[i];
    Dims shape = x.shape();
    shape.erase(axis);
    return floats_.keep(std::move(total), shape);
  }

  Value add(Ints shape, Span<Patch> patches) override {
    ++calls;
    const Value numbers = floats_.numbered(shape);
    std::vector<float> total(numbers.size());
    for (const Patch& patch : patches) {
      const std::vector<float> places =
          elements_of(slice(numbers, patch.offsets, patch.value.shape(), patch.steps));
      const std::vector<float> terms = elements_of(patch.value);
      for (size_t i = 0; i < terms.size(); ++i) total[static_cast<size_t>(places[i]) - 1] += terms[i];
    }
    return floats_.keep(std::move(total), shape);
  }

 private:
  Floats floats_;
};

/// Checks the gradient against where each numbered element went. Returns how often sums were needed.
int check_gradient(const std::function<std::vector<Value>(const Value&)>& function, Ints shape = {4, 7}) {
  Floats floats;
  const Value x = floats.numbered(shape);
  const std::vector<Value> results = function(x);
  std::vector<Value> weights;
  std::vector<float> expected(x.size());
  for (const Value& result : results) {
    weights.push_back(floats.numbered(result.shape()));
    const std::vector<float> origins = elements_of(result);
    for (size_t i = 0; i < origins.size(); ++i) {
      if (origins[i] > 0) expected[static_cast<size_t>(origins[i]) - 1] += static_cast<float>(i + 1);
    }
  }
  LoopAdder adder;
  const std::optional<Value> gradient = pull_back({x}, results, weights, adder)[0];
  EXPECT_EQ(gradient ? elements_of(*gradient) : std::vector<float>(), expected);
  return adder.calls;
}

using Values = std::vector<Value>;

TEST(Gradient, OfAOneToOneChainNeedsNoSum) {
  EXPECT_EQ(check_gradient([](const Value& x) { return Values{transpose(roll(flip(x), 3))}; }), 0);
  EXPECT_EQ(check_gradient([](const Value& x) { return Values{pad(x, {{1, -1}, {-2, 3}})}; }), 0);
  EXPECT_EQ(check_gradient([](const Value& x) { return array_split(x, 3, 1); }), 0);
  EXPECT_EQ(check_gradient([](const Value& x) {
              return Values{index(x, {Range{}, Range{.step = 3}}),
                            index(transpose(x), {Range{.start = 5, .step = -3}})};
            }),
            0);
}

TEST(Gradient, SumsWhereAnElementIsReadAgain) {
  for (const PadMode mode : {PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap})
    EXPECT_GT(check_gradient([&](const Value& x) { return Values{pad(x, {{2, 19}}, mode)}; }), 0);
  EXPECT_GT(check_gradient([](const Value& x) { return Values{repeat(tile(x, {9, 2}), {3}, 1)}; }), 0);
  EXPECT_GT(check_gradient([](const Value& x) { return Values{sliding_windows(x, {2, 5}, {0, 1}), x}; }), 0);
  EXPECT_GT(check_gradient([](const Value& x) { return Values{take(x, {6, 3, 0, 0, 2, 4}, 1)}; }), 0);
}

TEST(Gradient, LeavesToTheAdderWhatWouldTakeEndlessCuts) {
  const auto peeled = [](const Value& x) {
    Values edges;
    for (int64_t i = 0; i < x.shape()[0]; ++i) {
      edges.push_back(index(x, {Range{i, i + 1}, Range{i}}));
      edges.push_back(index(x, {Range{i + 1}, Range{i, i + 1}}));
    }
    return edges;
  };
  EXPECT_EQ(check_gradient(peeled, {20, 20}), 0);
  EXPECT_EQ(check_gradient(peeled, {80, 80}), 1);
}

TEST(Gradient, IsAbsentForAnInputThatIsNotRead) {
  const Value x(TensorDesc(f32, {2})), y(TensorDesc(f32, {2})), weights(TensorDesc(f32, {2}));
  LoopAdder adder;
  const auto found = pull_back({x, y}, {flip(x)}, {weights}, adder);
  EXPECT_TRUE(found[0].has_value());
  EXPECT_FALSE(found[1].has_value());
}

TEST(Gradient, IsZeroForAnInputThatIsCroppedAway) {
  EXPECT_EQ(check_gradient([](const Value& x) { return Values{pad(x, {{2, -4}, {0, 0}})}; }), 0);
}

TEST(Gradient, MustFitItsResult) {
  const Value x(TensorDesc(f32, {2}));
  LoopAdder adder;
  EXPECT_THROW(pull_back({x}, {x}, {}, adder), Error);
  EXPECT_THROW(pull_back({x}, {x}, {tile(x, {2})}, adder), Error);
  EXPECT_THROW(pull_back({flip(x)}, {x}, {x}, adder), Error);
}

}  // namespace
}  // namespace restride::test
