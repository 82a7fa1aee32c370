#include "cuda/emulator.h"
#include "restride/serialize.h"
#include "serialize/support.h"
#include "support/errors.h"
#include "support/random_chain.h"

namespace restride::test {
namespace {

// Empty if the plan, run on `inputs`, writes what the reference computed and nothing else.
std::string fault_of(const Plan& plan, const Twins& inputs, const RandomChain& chain) {
  std::vector<Image> expected;
  for (size_t i = 0; i < chain.results.size(); ++i) {
    const Array& array = chain.results[i]->array;
    expected.emplace_back(array.dtype, array.shape, chain.outputs[i]).write(array);
  }
  std::vector<Placed> outputs;
  std::vector<View> written;
  for (const Image& image : expected) {
    outputs.emplace_back(image, Position::back).poison();
    written.push_back(outputs.back().view());
  }
  std::vector<ConstView> read;
  for (const Twin& x : inputs) read.emplace_back(x->memory->view());
  plan.run_checked(read, written);
  std::string fault;
  for (size_t i = 0; i < outputs.size(); ++i) fault += outputs[i].difference(chain.results[i]->was_cast);
  return fault;
}

Plan compile(const Twins& inputs, const RandomChain& chain) {
  std::vector<TensorDesc> outputs;
  for (size_t i = 0; i < chain.results.size(); ++i) {
    const Array& array = chain.results[i]->array;
    outputs.push_back(Image(array.dtype, array.shape, chain.outputs[i]).desc());
  }
  return {to_values(inputs), to_values(chain.results), outputs};
}

TEST(StoredPlans, RandomChainsComeBack) {
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    const RandomChain chain = random_chain(seed, 1 << 10, 8);
    Twins inputs = leaves_of(chain.results);
    const bool captures = seed % 3 == 0 && !inputs.empty();
    if (captures) inputs.pop_back();
    const Plan plan = compile(inputs, chain);
    const std::string stored = serialize(plan);
    const Plan restored = deserialize(stored);
    ASSERT_EQ(fault_of(restored, inputs, chain), "") << "seed " << seed << '\n' << listing(chain.results);
    if (captures) continue;
    ASSERT_EQ(restored.explain(), plan.explain()) << "seed " << seed;
    ASSERT_EQ(serialize(restored), stored) << "seed " << seed;
  }
}

TEST(StoredPlans, AreTheSameOnEveryInstructionSet) {
  const Twin x = input(u8, {64, 48, 3});
  const RandomChain chain{{astype(transpose(x, {2, 0, 1}), f32)}, {{}}};
  const std::string stored = serialize(compile({x}, chain));
  for (const std::string_view name : available_simd()) {
    const ScopedSimd scope(name);
    EXPECT_EQ(serialize(compile({x}, chain)), stored);
    EXPECT_EQ(fault_of(deserialize(stored), {x}, chain), "");
  }
}

TEST(StoredPlans, DoNotGrowWithTheirTensors) {
  const Value x(TensorDesc(u8, {int64_t{1} << 20, 5}));
  const Plan plan({x}, {pad(x, {{0, 0}, {int64_t{1} << 30, 7}}, PadMode::reflect)});
  const std::string stored = serialize(plan);
  EXPECT_LT(stored.size(), 200);
  EXPECT_EQ(deserialize(stored).outputs(), plan.outputs());
}

TEST(StoredPlans, OwnCapturedElementsAndOmitWhatLiesBetweenThem) {
  std::string text = "a#b#c#d#";
  const Value letters = ConstView(text.data(), TensorDesc::strided(u8, {4}, {2}));
  const std::string stored = serialize(Plan({}, {flip(letters)}));
  EXPECT_EQ(stored.find("a#b"), std::string::npos);
  text.assign(8, '?');
  std::string result(4, ' ');
  deserialize(stored).run({}, {result.data()});
  EXPECT_EQ(result, "dcba");
}

TEST(StoredPlans, AreNotMadeFromAGpusMemory) {
  static cuda::EmulatedDriver emulator;
  cuda::set_driver(&emulator);
  const Value held = ConstView("abcd", {4}).on(Device::cuda());  // never read
  EXPECT_REFUSED(serialize(Plan({}, {flip(held)})), ErrorKind::value, "cuda:0");
}

// The sample was written by the first release, and must never be written again: users have such files.
TEST(StoredPlans, Version1StillOpens) {
  const Twin x = input(u8, {1, 3, 4, 5}, {.layout = "nhwc"});
  const Twin unread = input(f64, {2});
  const Twin record = input(DType::opaque(3, 9), {6}, {.strides = {-4}});
  const Twin captured = numbers({7, -8, 9});
  const Twin framed = pad(pad(x, {{0, 0}, {0, 0}, {9, 1}, {0, 0}}, PadMode::reflect),
                          {{0, 0}, {1, 0}, {0, 0}, {1, 2}}, 114.0);
  const RandomChain chain{{reorder(astype(transpose(framed, {0, 1, 3, 2}), bf16), "nChw8c"),
                           sliding_windows(repeat(take(record, {5, 0, 2}, 0), {2}, 0), {3}, {0}),
                           concatenate({flip(captured, {0}), constant(i32, {2}, 5.0)}, 0)},
                          {{.layout = "nChw8c"}, {}, {.strides = {8}}}};
  EXPECT_EQ(fault_of(deserialize(read_sample("version1.plan")), {x, unread, record}, chain), "");
}

}  // namespace
}  // namespace restride::test
