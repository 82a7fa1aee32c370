// What only a real GPU can show: that CUDA's streams and graphs behave as lifetime_test.cc assumes.
#ifdef RESTRIDE_HAS_CUDA
#include <cuda_runtime_api.h>

#include <future>

#include "device_memory.h"
#include "support/check.h"

namespace restride::test {
namespace {

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)

class Streams : public testing::Test {
 protected:
  void SetUp() override {
    if (!on_real_gpu) GTEST_SKIP() << "needs a GPU, and --on-gpu";
    ASSERT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    fill(target.view(desc), 0);  // loads the kernels, which may wait for the device
    ASSERT_CUDA(cudaDeviceSynchronize());
  }
  void TearDown() override {
    if (stream != nullptr) cudaStreamDestroy(stream);
  }

  /// Drops all plans, and makes enough others to reuse their memory if it were freed.
  static void evict() {
    clear_plan_cache();
    for (int64_t side = 200; side < 220; ++side) plan_of({transpose(input(f32, {side, 70}), {1, 0})});
  }

  cudaStream_t stream = nullptr;
  const Twin x = input(f32, {300, 300});
  const TensorDesc desc = x->value.dense_desc();
  Bytes bytes = x->array.bytes;
  Bytes out = Bytes(bytes.size());
  const Mirror source{bytes};
  const Mirror target{out};
};

TEST_F(Streams, ASideStreamIsNotAwaitedAndKeepsEvictedTables) {
  std::promise<void> release;
  std::future<void> released = release.get_future();
  const cudaHostFn_t block = [](void* future) {
    static_cast<std::future<void>*>(future)->wait_for(std::chrono::seconds(30));
  };
  ASSERT_CUDA(cudaLaunchHostFunc(stream, block, &released));
  copy(restride::transpose(source.view(desc)), target.view(desc), {stream});
  evict();
  EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
  release.set_value();
  target.download();
  EXPECT_EQ(out, transpose(x, {1, 0})->array.bytes);
}

TEST_F(Streams, AGraphCapturesNewPlansAndTheirTemporaries) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  clear_plan_cache();
  ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  copy(restride::rot90(source.view(desc)), source.view(desc), {stream});
  ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  ASSERT_CUDA(cudaGraphInstantiate(&runnable, graph));
  ASSERT_CUDA(cudaGraphDestroy(graph));
  for (int64_t turns = 1; turns <= 3; ++turns) {
    evict();
    ASSERT_CUDA(cudaGraphLaunch(runnable, stream));
    source.download();
    EXPECT_EQ(bytes, rot90(x, turns, 0, 1)->array.bytes);
  }
  ASSERT_CUDA(cudaGraphExecDestroy(runnable));
}

TEST_F(Streams, TheCurrentDeviceStays) {
  if (cuda_device_count() < 2) GTEST_SKIP() << "needs two GPUs";
  ASSERT_CUDA(cudaSetDevice(1));
  copy(source.view(desc), target.view(desc), {stream});
  int current = 0;
  ASSERT_CUDA(cudaGetDevice(&current));
  ASSERT_CUDA(cudaSetDevice(0));
  target.download();
  EXPECT_EQ(current, 1);
  EXPECT_EQ(out, bytes);
}

}  // namespace
}  // namespace restride::test
#endif
