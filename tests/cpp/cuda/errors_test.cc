#include "support/errors.h"

#include <gmock/gmock.h>

#include "cuda/gpu.h"
#include "device_memory.h"

namespace restride::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Errors : public testing::Test {
 protected:
  void TearDown() override {
    memory.download();
    EXPECT_EQ(bytes, Bytes(48, 9)) << "a refused call wrote something";
  }

  Bytes bytes = Bytes(48, 9);
  Mirror memory{bytes};
  TensorDesc desc{f32, {2, 3}};
  View x = memory.view(desc);
  View y = memory.view(desc, 24);
};

TEST_F(Errors, MixedDevicesInAnEagerCall) {
  EXPECT_REFUSED(copy(x.on({}), y), ErrorKind::value, "input float32 (2, 3) is on cpu",
                 "output 0 is on cuda:0");
  EXPECT_REFUSED(copy(x, y.on({})), ErrorKind::value, "is on cuda:0", "output 0 is on cpu");
  EXPECT_REFUSED(copy(x.on(Device::cuda(1)), y), ErrorKind::value, "is on cuda:1", "output 0 is on cuda:0");
  const Value zeros = full(f32, {2, 3}, 0);
  EXPECT_REFUSED(copy({zeros, zeros}, {x, y.on({})}), ErrorKind::value,
                 "the output float32 (2, 3) is on cpu");
}

TEST_F(Errors, MixedDevicesInAPlan) {
  EXPECT_REFUSED(Plan({}, {restride::stack({x, y.on({})}, 0)}), ErrorKind::value, "on cpu", "is for cuda:0");
  EXPECT_REFUSED(Plan({}, {x}, {}, Device()), ErrorKind::value, "on cuda:0", "is for cpu");

  const Value input(desc);
  const Plan plan({input}, {input}, {}, Device::cuda());
  EXPECT_REFUSED(plan.run_checked({x.on({})}, {y}), ErrorKind::value, "input 0 is on cpu", "made for cuda:0");
  EXPECT_REFUSED(Plan({input}, {input}).run_checked({x.on({})}, {y}), ErrorKind::value,
                 "output 0 is on cuda:0");
}

TEST_F(Errors, APlanTakesTheDeviceOfTheViewsThatItHolds) {
  EXPECT_EQ(Plan({}, {x}).device(), Device::cuda());
  EXPECT_THAT(Plan({}, {x}).explain(), HasSubstr("1 pass on cuda:0"));
}

TEST_F(Errors, OutputsThatOverlapEachOther) {
  const Value zeros = full(f32, {2, 3}, 0);
  EXPECT_REFUSED(copy({zeros, zeros}, {x, memory.view(desc, 20)}), ErrorKind::value,
                 "outputs 0 and 1 overlap");
}

TEST_F(Errors, NoSuchDevice) {
  EXPECT_REFUSED(Device::cuda(-1), ErrorKind::value, "-1");
  const Device missing = Device::cuda(cuda_device_count());
  EXPECT_THAT([&] { fill(y.on(missing), 0); },
              ThrowsMessage<DeviceError>(HasSubstr("there is no " + missing.name())));
}

TEST_F(Errors, MoreBlocksThanAGridHolds) {
  const Value endless = full(u8, {int64_t{1} << 50}, 0);
  EXPECT_REFUSED(Plan({}, {endless}, {}, Device::cuda()), ErrorKind::value, "too large for a GPU");
  const Value row(TensorDesc(u8, {1 << 16}));
  const Value rows = restride::broadcast_to(row, {int64_t{1} << 32, 1 << 16});
  EXPECT_REFUSED(Plan({row}, {rows}, {}, Device::cuda()), ErrorKind::value, "too large for a GPU");
}

TEST_F(Errors, NoDriverOrNoBackEnd) {
  try {
    cuda::runtime_driver().device_count();
  } catch (const DeviceError& error) {
    EXPECT_THAT(error.what(), HasSubstr(cuda_built() ? "driver" : "built without its CUDA back end"));
    return;
  }
  GTEST_SKIP() << "this machine has a driver";
}

}  // namespace
}  // namespace restride::test
