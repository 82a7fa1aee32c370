#include "restride/restride.h"
#include "support/errors.h"

namespace restride {
namespace {

using Numbers = std::vector<int32_t>;

const Numbers kSix = {0, 1, 2, 3, 4, 5};

Numbers evaluate(const Value& value) {
  Numbers result(value.size());
  copy(value, View(result.data(), value.shape()));
  return result;
}

TEST(Eager, OverloadsThatTakeAllAxes) {
  const ConstView x(kSix.data(), {2, 1, 3});
  EXPECT_EQ(evaluate(flip(x)), (Numbers{5, 4, 3, 2, 1, 0}));
  EXPECT_EQ(evaluate(transpose(x)), (Numbers{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(evaluate(roll(x, 1)), (Numbers{5, 0, 1, 2, 3, 4}));
  EXPECT_EQ(squeeze(x).shape(), (Dims{2, 3}));
}

TEST(Eager, FillsExistingMemory) {
  Numbers y(6);
  const View out(y.data(), {2, 3});
  fill(out, 7);
  EXPECT_EQ(y, Numbers(6, 7));
  fill(out, ConstView(kSix.data(), {3}));
  EXPECT_EQ(y, (Numbers{0, 1, 2, 0, 1, 2}));
  fill(out, ConstView(&kSix[4], {2}), 0);
  EXPECT_EQ(y, (Numbers{4, 4, 4, 5, 5, 5}));
  fill(View(y.data(), TensorDesc::strided(i32, {3}, {8})), -1);
  EXPECT_EQ(y, (Numbers{-1, 4, -1, 5, -1, 5}));
}

TEST(Eager, ChecksEveryOutputBeforeWritingAny) {
  const ConstView x(kSix.data(), {2, 3});
  Numbers good(6, -1), bad(6, -1);
  const View out(good.data(), {2, 3});
  EXPECT_REFUSED(copy({x, x}, {out, View(bad.data(), {3, 2})}), ErrorKind::value, "(3, 2)", "(2, 3)");
  EXPECT_REFUSED(copy({x, x}, {out, View(bad.data(), TensorDesc(f32, {2, 3}))}), ErrorKind::type, "float32",
                 "int32");
  EXPECT_THROW(copy({x, x}, {out}), Error);
  EXPECT_THROW(copy({x, x}, {out, View(nullptr, out.desc)}), Error);
  EXPECT_THROW(copy({x, Value(x.desc)}, {out, View(bad.data(), {2, 3})}), Error);
  EXPECT_REFUSED(fill(out, 1e10), ErrorKind::overflow, "fill", "int32");
  EXPECT_EQ(good, Numbers(6, -1));
}

TEST(Eager, GathersFromAnyValue) {
  std::vector<int64_t> indices;
  Numbers expected;
  for (int64_t i = 0; i < 1000; ++i) {
    indices.push_back(i * i % 11 - 5);
    expected.push_back(5 - static_cast<int32_t>(indices.back() + 6) % 6);
  }
  const Value x = flip(ConstView(kSix.data(), {6}));
  Numbers y(1000, -1);
  EXPECT_REFUSED(gather(x, indices, 0, View(y.data(), {999})), ErrorKind::value, "(999,)", "1000 indices");
  EXPECT_REFUSED(gather(x, indices, 0, View(y.data(), TensorDesc(f32, {1000}))), ErrorKind::type, "float32");
  EXPECT_THROW(gather(Value(x.dense_desc()), indices, 0, View(y.data(), {1000})), Error);
  EXPECT_EQ(y, Numbers(1000, -1));
  gather(x, indices, 0, View(y.data(), {10, 100}));
  EXPECT_EQ(y, expected);
  gather(x, {0, 5}, 0, View(y.data(), {2}));  // too few to do without a plan
  EXPECT_EQ((Numbers{y[0], y[1]}), (Numbers{5, 0}));
}

TEST(Eager, JoinsDenseRows) {
  const Numbers other = {10, 11};
  const std::vector<DenseRows> inputs = {{kSix.data(), 12}, {nullptr, 0}, {other.data(), 4}};
  Numbers y(8, -1);
  const View out(y.data(), {2, 4});
  EXPECT_REFUSED(join(inputs, 1, out), ErrorKind::value, "16 bytes", "32");
  EXPECT_REFUSED(join(inputs, -2, out), ErrorKind::value, "negative");
  EXPECT_REFUSED(join({{nullptr, 16}}, 2, out), ErrorKind::value, "input 0", "null");
  EXPECT_REFUSED(join({{kSix.data(), 20}, {kSix.data(), -4}}, 2, out), ErrorKind::value, "input 1", "-4");
  EXPECT_REFUSED(join(inputs, 2, out.on(Device::cuda())), ErrorKind::value, "CPU");
  EXPECT_EQ(y, Numbers(8, -1));
  join(inputs, 2, out);
  EXPECT_EQ(y, (Numbers{0, 1, 2, 10, 3, 4, 5, 11}));
  join({{&y[4], 16}, {y.data(), 16}}, 1, out);
  EXPECT_EQ(y, (Numbers{3, 4, 5, 11, 0, 1, 2, 10}));
  join(inputs, 2, View(y.data(), TensorDesc::strided(out.desc.dtype(), {2, 4}, {4, 8})));
  EXPECT_EQ(y, (Numbers{0, 3, 1, 4, 2, 5, 10, 11}));
}

TEST(PlanCache, ReusesAPlanForNewAddresses) {
  clear_plan_cache();
  const PlanCacheStats before = plan_cache_stats();
  EXPECT_EQ(before.plans, 0);
  EXPECT_EQ(before.bytes, 0);
  EXPECT_EQ(evaluate(flip(ConstView(&kSix[0], {3}))), (Numbers{2, 1, 0}));
  EXPECT_EQ(evaluate(flip(ConstView(&kSix[3], {3}))), (Numbers{5, 4, 3}));
  const PlanCacheStats after = plan_cache_stats();
  EXPECT_EQ(after.plans, 1);
  EXPECT_GT(after.bytes, 0);
  EXPECT_EQ(after.misses - before.misses, 1);
  EXPECT_EQ(after.hits - before.hits, 1);
}

TEST(PlanCache, TellsSimilarChainsApart) {
  const ConstView a(kSix.data(), {2});
  const ConstView b(&kSix[2], {2});
  EXPECT_EQ(evaluate(flip(a)), (Numbers{1, 0}));
  EXPECT_EQ(evaluate(flip(ConstView(kSix.data(), {3}))), (Numbers{2, 1, 0}));
  EXPECT_EQ(evaluate(flip(ConstView(kSix.data(), TensorDesc::strided(i32, {2}, {12})))), (Numbers{3, 0}));

  EXPECT_EQ(evaluate(pad(a, {{1, 0}}, 8)), (Numbers{8, 0, 1}));
  EXPECT_EQ(evaluate(pad(a, {{1, 0}}, 9)), (Numbers{9, 0, 1}));
  EXPECT_EQ(evaluate(pad(a, {{0, 1}}, 9)), (Numbers{0, 1, 9}));

  const Value shared = a;
  EXPECT_EQ(evaluate(concatenate({shared, shared})), (Numbers{0, 1, 0, 1}));
  EXPECT_EQ(evaluate(concatenate({shared, b})), (Numbers{0, 1, 2, 3}));
}

TEST(PlanCache, KeepsOnlyTheMostRecentlyUsedPlans) {
  const ConstView x(kSix.data(), {6});
  clear_plan_cache();
  const int64_t misses = plan_cache_stats().misses;
  for (int32_t value = 0; value < 1500; ++value) {
    evaluate(flip(x));
    ASSERT_EQ(evaluate(pad(x, {{1, 0}}, value))[0], value);
  }
  EXPECT_LE(plan_cache_stats().plans, 1024);
  EXPECT_EQ(plan_cache_stats().misses - misses, 1 + 1500);
}

TEST(CachedPlan, RunsOnOtherAddressesUntilTheCacheDropsIt) {
  const Value a = ConstView(&kSix[0], {1});
  const Value b = ConstView(&kSix[1], {2});
  const Value joined = concatenate({b, a});
  Numbers y(3);
  const View out(y.data(), {3});
  clear_plan_cache();
  EXPECT_FALSE(CachedPlan::find({a, b}, {joined}, {out}));
  copy(joined, out);
  EXPECT_FALSE(CachedPlan::find({a}, {joined}, {out}));

  const CachedPlan plan = CachedPlan::find({a, b}, {joined}, {out}).value();
  const void* inputs[] = {&kSix[5], &kSix[2]};
  EXPECT_TRUE(plan.run(inputs, &out.data));
  EXPECT_EQ(y, (Numbers{2, 3, 5}));
  clear_plan_cache();
  EXPECT_FALSE(plan.run(inputs, &out.data));
}

TEST(CachedPlan, StaysInTheCacheWhileItRuns) {
  const Value x = ConstView(kSix.data(), {6});
  Numbers y(6);
  const View out(y.data(), {6});
  copy(x, out);
  const CachedPlan plan = CachedPlan::find({x}, {x}, {out}).value();
  const void* const input = kSix.data();
  for (int32_t value = 0; value < 2500; ++value) {
    ASSERT_TRUE(plan.run(&input, &out.data)) << value;
    fill(out, value);
  }
  for (int32_t value = 0; value < 2500; ++value) fill(out, ~value);
  EXPECT_FALSE(plan.run(&input, &out.data));
}

TEST(CachedPlan, RebindingAnInputMovesAllThatReadsIt) {
  const Value x = ConstView(&kSix[0], {2});
  const Value flipped = flip(x);
  rebind(x, &kSix[3]);
  EXPECT_EQ(evaluate(flipped), (Numbers{4, 3}));
  EXPECT_REFUSED(rebind(flipped, kSix.data()), ErrorKind::value, "not an input");
}

TEST(CachedPlan, RebindingLeavesAPlanWithTheMemoryThatItCaptured) {
  Numbers y = {7, 8};
  const Value x = ConstView(y.data(), {2});
  const Plan plan({}, {flip(x)});
  rebind(x, kSix.data());
  plan.run({}, {y.data()});  // in place
  EXPECT_EQ(y, (Numbers{8, 7}));
}

}  // namespace
}  // namespace restride
