// Tables and scratch must outlive queued and captured work, and no longer.
#include "queueing_gpu.h"
#include "support/check.h"

namespace restride::test {
namespace {

class Lifetime : public testing::Test {
 protected:
  void SetUp() override {
    clear_plan_cache();
    cuda::set_driver(&gpu);
  }
  void TearDown() override {
    EXPECT_EQ(tables_in_use(), 0);
    EXPECT_EQ(gpu.events, 0);
    EXPECT_EQ(gpu.scopes, 0);
    EXPECT_TRUE(gpu.scratch.empty());
    cuda::set_driver(&previous_);
  }

  /// After every plan is gone. Making another is what frees those that are done with.
  static size_t tables_in_use() {
    clear_plan_cache();
    const Plan another({}, {full(u8, {1}, 0)}, {}, Device::cuda());
    return gpu.uploads() - 1;
  }

  View view(Bytes& memory) const { return {memory.data(), x->value.dense_desc(), Device::cuda()}; }
  void transpose_into(Bytes& output, CudaStream stream) {
    copy(restride::transpose(view(bytes)), view(output), stream);
  }

  /// A chain with no small description.
  Twin shuffled() const {
    Random random(0);
    return take(take(x, random.permutation(150), 0), random.permutation(150), 1);
  }

  static inline QueueingGpu gpu;
  const CudaStream first{&gpu.scopes};
  const CudaStream second{&gpu.events};
  const Twin x = input(u16, {150, 150});
  const Bytes transposed = transpose(x, {1, 0})->array.bytes;
  Bytes bytes = x->array.bytes;
  Bytes out = Bytes(bytes.size());

 private:
  cuda::Driver& previous_ = cuda::current_driver();
};

TEST_F(Lifetime, WorkGoesToTheCallersStreamAndIsNotAwaited) {
  transpose_into(out, first);
  gpu.drain(second);
  gpu.drain({});
  EXPECT_EQ(out, Bytes(out.size()));
  gpu.drain(first);
  EXPECT_EQ(out, transposed);
}

TEST_F(Lifetime, TablesOutliveEvictionUntilEveryStreamIsDone) {
  Bytes other = out;
  transpose_into(out, first);
  transpose_into(other, second);
  EXPECT_EQ(tables_in_use(), 1);
  gpu.drain(second);
  EXPECT_EQ(tables_in_use(), 1);
  gpu.drain(first);
  EXPECT_EQ(out, transposed);
  EXPECT_EQ(other, transposed);
}

TEST_F(Lifetime, OnTheDefaultStreamALaterRunMarksTheEndOfAPlan) {
  static QueueingGpu other_gpu;  // the last plan that runs there stays
  cuda::set_driver(&other_gpu);
  const auto tables_left = [] {
    tables_in_use();
    return other_gpu.uploads() - 1;
  };
  transpose_into(out, {});
  EXPECT_EQ(tables_left(), 1);
  EXPECT_EQ(other_gpu.events, 0);

  Bytes copied = out;
  copy(view(bytes), view(copied));
  EXPECT_EQ(tables_left(), 2);
  other_gpu.drain({});
  EXPECT_EQ(tables_left(), 1);
  EXPECT_EQ(out, transposed);
  cuda::set_driver(&gpu);
}

TEST_F(Lifetime, StreamsThatComeAndGoShareAnEvent) {
  for (uint8_t& handle : std::span(bytes).first(20)) {
    transpose_into(out, {&handle});
    gpu.drain({&handle});
  }
  EXPECT_EQ(gpu.events, 1);
}

TEST_F(Lifetime, AGraphKeepsItsTables) {
  const QueueingGpu::Graph graph = gpu.capture(first, [&] { transpose_into(out, first); });
  for (int replay = 0; replay < 2; ++replay) {
    EXPECT_EQ(tables_in_use(), 1);
    std::ranges::fill(out, 0);
    graph.replay();
    EXPECT_EQ(out, transposed);
  }
}

TEST_F(Lifetime, ATemporaryIsFreedInStreamOrder) {
  transpose_into(bytes, first);
  EXPECT_EQ(gpu.scratch.size(), 1);
  EXPECT_EQ(tables_in_use(), 2);
  gpu.drain(first);
  EXPECT_EQ(bytes, transposed);
}

TEST_F(Lifetime, AWorkspaceIsAllocatedOnlyIfNoneIsGiven) {
  const Twin y = shuffled();
  const Plan plan = plan_of({y});
  ASSERT_EQ(plan.passes(), 2);
  Bytes workspace(plan.workspace_size() + 1);
  for (uint8_t* given : {workspace.data() + 1, static_cast<uint8_t*>(nullptr)}) {
    std::ranges::fill(out, 0);
    plan.run({bytes.data()}, {out.data()}, {.workspace = given, .stream = second});
    EXPECT_EQ(gpu.scratch.size(), given == nullptr ? 1 : 0);
    gpu.drain(second);
    EXPECT_EQ(out, y->array.bytes);
  }
}

TEST_F(Lifetime, AFailedLaunchKeepsWhatEarlierOnesNeed) {
  gpu.launches_until_failure = 1;
  EXPECT_THROW(plan_of({shuffled()}).run({bytes.data()}, {out.data()}, {.stream = first}), DeviceError);
  EXPECT_EQ(tables_in_use(), 1);
  gpu.drain(first);
}

TEST_F(Lifetime, TablesStayIfTheEndOfTheirWorkCannotBeMarked) {
  static QueueingGpu other_gpu;
  cuda::set_driver(&other_gpu);
  other_gpu.fails_next_record = true;
  transpose_into(out, first);
  tables_in_use();
  other_gpu.drain(first);
  EXPECT_EQ(out, transposed);
  cuda::set_driver(&gpu);
}

}  // namespace
}  // namespace restride::test
