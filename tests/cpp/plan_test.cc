#include <gmock/gmock.h>

#include "support/allocations.h"
#include "support/errors.h"
#include "support/job.h"

namespace restride::test {
namespace {

using testing::HasSubstr;
using Numbers = std::vector<int32_t>;

/// Shuffling the rows and then the columns would need a piece for every few elements.
Job cut_job(int rounds) {
  constexpr int64_t kSide = 900;
  const Twin x = input(u16, {kSide, kSide});
  Random random(0);
  Twin y = x;
  for (int64_t i = 0; i < 2 * rounds; ++i) y = take(y, random.permutation(kSide), i % 2);
  return {x, y};
}

int64_t allocations_of_a_run(const Job& job, const RunOptions& options) {
  Bytes output = job.fresh_output();
  empty_pool();
  const int64_t before = allocation_count();
  job.run(output, options);
  const int64_t count = allocation_count() - before;
  EXPECT_TRUE(output == job.y->array.bytes);
  return count;
}

TEST(Plans, TakeAddressesInTheOrderOfTheirInputs) {
  const Numbers bound = {7}, first = {1, 2}, second = {3};
  const Value a(TensorDesc(i32, {2})), b(TensorDesc(i32, {1})), unused(TensorDesc(f32, {9}));
  const Plan plan({b, unused, a}, {restride::concatenate({a, ConstView(bound.data(), {1}), b})});
  EXPECT_THAT(plan.inputs(), testing::ElementsAre(b.dense_desc(), unused.dense_desc(), a.dense_desc()));
  EXPECT_THAT(plan.outputs(), testing::ElementsAre(TensorDesc(i32, {4})));
  const std::vector<float> ignored(9);
  Numbers y(4);
  plan.run({second.data(), ignored.data(), first.data()}, {y.data()});
  EXPECT_EQ(y, (Numbers{1, 2, 7, 3}));
}

TEST(Plans, PreferTheAddressOfARunToThatOfAView) {
  const Numbers old = {1, 2}, current = {3, 4};
  const Value x = ConstView(old.data(), {2});
  Numbers y(2);
  Plan({x}, {restride::flip(x)}).run({current.data()}, {y.data()});
  EXPECT_EQ(y, (Numbers{4, 3}));
}

TEST(Plans, RefuseChainsThatTheyCouldNotRun) {
  const Value x(TensorDesc(i32, {2, 3}));
  EXPECT_THROW(Plan({}, {x}), Error);
  EXPECT_THROW(Plan({restride::flip(x)}, {x}), Error);
  EXPECT_THROW(Plan({x, x}, {x}), Error);
  EXPECT_THROW(Plan({x}, {x, x}, {x.dense_desc()}), Error);
  EXPECT_REFUSED(Plan({x}, {x}, {TensorDesc(i32, {3, 2})}), ErrorKind::value, "(3, 2)", "(2, 3)");
}

TEST(Plans, RefuseTensorsThatTheyWereNotMadeFor) {
  const Value x(TensorDesc(i32, {2, 3}));
  const Plan plan({x}, {x});
  const Numbers in(12);
  Numbers y(6, -1);
  const View out(y.data(), {2, 3});
  EXPECT_REFUSED(plan.run_checked({ConstView(in.data(), {4, 3})}, {out}), ErrorKind::value, "(4, 3)",
                 "(2, 3)");
  EXPECT_THROW(plan.run_checked({ConstView(in.data(), TensorDesc::strided(i32, {2, 3}, {24, 4}))}, {out}),
               Error);
  EXPECT_THROW(plan.run_checked({ConstView(in.data(), TensorDesc(f32, {2, 3}))}, {out}), Error);
  EXPECT_THROW(plan.run_checked({ConstView(in.data(), {2, 3})}, {View(y.data(), {2, 3}, "ba")}), Error);
  EXPECT_THROW(plan.run({}, {y.data()}), Error);
  EXPECT_THROW(plan.run({in.data()}, {}), Error);
  EXPECT_THROW(plan.run({nullptr}, {y.data()}), Error);
  EXPECT_EQ(y, Numbers(6, -1));
}

TEST(Plans, ExplainThemselvesInAFewLines) {
  const std::string explanation = large_job().plan.explain();
  EXPECT_THAT(explanation, HasSubstr("1 pass"));
  EXPECT_THAT(explanation, HasSubstr("(1103, 1003)"));

  const Value x(TensorDesc(u8, {3, 5000}));
  std::vector<int64_t> indices = Random(0).permutation(5000);
  EXPECT_LT(std::ranges::count(Plan({x}, {restride::take(x, indices, 1)}).explain(), '\n'), 30);
}

TEST(Plans, RunWithoutAllocating) {
  const Twin image = input(u8, {300, 1280, 3});
  const Twin small = input(f32, {3, 16, 5, 5});
  const std::vector<Job> jobs = {
      large_job(),
      {image, astype(transpose(pad(image, {{9, 9}, {0, 0}, {0, 0}}), {2, 0, 1}), f32)},
      {small, pad(small, {{1, 1}}, PadMode::edge)}};
  ASSERT_TRUE(jobs[0].runs_right());  // starts the threads
  for (const Job& job : jobs) EXPECT_EQ(allocations_of_a_run(job, {}), 0) << job.plan.explain();
}

TEST(Plans, KeepPeriodicStructureInOnePass) {
  const Twin pair = input(u8, {2});
  for (const PadMode mode : {PadMode::reflect, PadMode::symmetric, PadMode::wrap}) {
    EXPECT_TRUE(matches_reference({pad(pair, {{1'000'001, 3}}, mode)}));
  }
  EXPECT_TRUE(matches_reference({slice(repeat(tile(pair, {100'000}), {3}, 0), {5}, {500'000})}));
}

TEST(CutPlans, GiveTheSameValuesAndSayWhereTheyCut) {
  const Job job = cut_job(1);
  EXPECT_TRUE(matches_reference({job.y}, {.passes = 2}));
  EXPECT_THAT(job.plan.explain(), HasSubstr("cut"));

  const Job longer = cut_job(3);
  EXPECT_GT(longer.plan.passes(), 2);
  EXPECT_TRUE(matches_reference({longer.y, longer.x}, {.passes = std::nullopt}));
}

TEST(CutPlans, ReshapesBetweenCoprimeExtents) {
  Twin y = input(u8, {1013, 1009});
  for (int i = 0; i < 3; ++i) y = transpose(roll(reshape(y, {1009, 1013}), {5}, {1}), {1, 0});
  EXPECT_GT(plan_of({y}).passes(), 1);
  EXPECT_TRUE(matches_reference({y}, {.passes = std::nullopt}));
}

TEST(CutPlans, AllocateOnlyWithoutAWorkspace) {
  const Job job = cut_job(2);
  ASSERT_GT(job.plan.workspace_size(), 0);
  ASSERT_TRUE(job.runs_right());
  EXPECT_GT(allocations_of_a_run(job, {}), 0);
  const GuardedPages pages(job.plan.workspace_size());
  EXPECT_EQ(allocations_of_a_run(job, {.workspace = pages.end() - job.plan.workspace_size()}), 0);
}

TEST(CutPlans, ReuseTheRoomOfCutsThatAreDone) {
  const Job job = cut_job(6);
  EXPECT_GT(job.plan.passes(), 4);
  EXPECT_LT(job.plan.workspace_size(), 3 * std::ssize(job.y->array.bytes));
}

TEST(CutPlans, KeepEachCutUntilItsLastReader) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    Twins values = {input(f16, {40})};
    for (int step = 0; step < 12; ++step) {
      const std::vector<int64_t> order = random.permutation(std::ssize(values));
      Twin y = roll(concatenate({values[order.front()], values[order.back()]}, 0), {step}, {0});
      y = slice(y, {0}, {y->array.shape[0] * (1 + step % 3) / 3});
      for (int cast = 0; cast < 6; ++cast) y = astype(astype(y, bf16), f16);  // too many for one pass
      values.push_back(y);
    }
    const Twins results = {values[12], values[11], values[6]};
    ASSERT_GT(plan_of(results).passes(), 2) << seed;
    ASSERT_TRUE(matches_reference(results, {.passes = std::nullopt})) << seed;
  }
}

TEST(CutPlans, RunInPlace) {
  const Job job = cut_job(1);
  Bytes memory = job.x->array.bytes;
  job.plan.run({memory.data()}, {memory.data()});
  EXPECT_TRUE(memory == job.y->array.bytes);
}

TEST(InstructionSets, AreChosenByName) {
  ASSERT_FALSE(available_simd().empty());
  for (const std::string_view name : available_simd()) {
    const ScopedSimd scope(name);
    EXPECT_EQ(simd(), name);
    EXPECT_THAT(large_job().plan.explain(), HasSubstr(std::string(name)));
  }
  EXPECT_REFUSED(set_simd("mmx"), ErrorKind::value, "mmx", available_simd().back());
}

}  // namespace
}  // namespace restride::test
