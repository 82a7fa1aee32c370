// Each allocation of a call fails in its turn. The call gives the right result or throws `std::bad_alloc`,
// and the next one works. Under AddressSanitizer, this also shows that nothing leaks on the way out.
#include "restride/pack.h"
#include "stress/calls.h"
#include "support/allocations.h"
#include "support/check.h"

namespace restride::test {
namespace {

void fail_each_allocation(const Call& call) {
  int64_t throws = 0;
  for (const int64_t refused : {INT64_MAX, int64_t{1}}) {
    bool was_short = true;
    for (int64_t granted = 0; was_short; ++granted) {
      clear_plan_cache();
      empty_pool();
      bool is_right = true;
      {
        const ScopedShortage shortage(granted, refused);
        try {
          is_right = call.is_right();
        } catch (const std::bad_alloc&) {
          ++throws;
        }
        was_short = shortage.has_refused();
      }
      ASSERT_TRUE(is_right) << call.name << ", when allocation " << granted << " fails";
      ASSERT_TRUE(call.is_right()) << call.name << ", after allocation " << granted << " has failed";
    }
  }
  EXPECT_GT(throws, 0) << call.name;
}

TEST(Shortage, InEveryKindOfCall) {
  for (const Call& call : every_kind_of_call(6)) fail_each_allocation(call);
}

TEST(Shortage, OfPooledBuffers) { fail_each_allocation(every_kind_of_call(200).front()); }

TEST(Shortage, OfThreadsLeavesTheWorkToTheCaller) {
  const Twin x = input(f32, {2000, 2100});
  const Twin y = transpose(x, {1, 0});
  const Plan plan = plan_of({y});
  Executor& executor = default_executor();
  const int threads = num_threads();
  set_num_threads(32);
  // The first worker that is new lacks its memory, and the next time its thread.
  for (const int granted : {0, 1}) {
    Bytes output(y->array.bytes.size());
    bool was_short = false;
    {
      const ScopedShortage shortage(granted, INT64_MAX);
      plan.run({x->array.bytes.data()}, {output.data()}, {.executor = &executor});
      was_short = shortage.has_refused();
    }
    EXPECT_TRUE(was_short && output == y->array.bytes) << granted;
  }
  set_num_threads(threads);
}

TEST(Shortage, InAChainThatIsCut) {
  Twin y = astype(numbers({1, -20, 3001}), f32);
  // A pass takes eight lossy casts at the most.
  for (int i = 0; i < 10; ++i) y = astype(astype(y, bf16), f16);
  ASSERT_GT(plan_of({y}).passes(), 1);
  const auto is_right = [&] {
    Bytes output(y->array.bytes.size());
    copy(y->value, View(static_cast<void*>(output.data()), y->value.dense_desc()));
    return output == y->array.bytes;
  };
  fail_each_allocation({"cut", is_right});
}

TEST(Shortage, WhileALongChainIsFreed) {
  const auto is_right = [] {
    Value x(TensorDesc(u8, {2}));
    for (int i = 0; i < 100; ++i) x = slice(restride::concatenate({x, x}), {1}, {2});
    return x.size() == 2;
  };
  fail_each_allocation({"long chain", is_right});
}

TEST(Shortage, InPacking) {
  const std::vector<PackBuffer> buffers = {{0, 2, 30}, {1, 4, 10}, {2, 5, 20}, {3, 6, 10}, {5, 7, 30}};
  const std::vector<int64_t> expected = pack(buffers);
  fail_each_allocation({"pack", [&] { return pack(buffers) == expected; }});
}

}  // namespace
}  // namespace restride::test
