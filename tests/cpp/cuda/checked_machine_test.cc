// The emulator's checks must be able to fail, and the kernel's arithmetic be right at its limits.
#include "cuda/checked_machine.h"

#include <gmock/gmock.h>

#include "support/random.h"

namespace restride::cuda {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Machine : public testing::Test {
 protected:
  void SetUp() override { machine.start_block(); }

  void write_own() {
    machine.for_each_thread([&](uint32_t thread) { machine.share(4 * thread, thread); });
  }
  void read_previous() {
    machine.for_each_thread([&](uint32_t thread) {
      if (thread > 0) sum += machine.shared<uint8_t>(4 * (thread - 1));
    });
  }

  Word table = {};
  Address address = reinterpret_cast<Address>(&table);
  CheckedMachine machine{address, sizeof table, {&address, 1}};
  uint32_t sum = 0;
};

TEST_F(Machine, AllowsWhatABarrierSeparates) {
  write_own();
  machine.sync();
  read_previous();
  machine.sync();
  write_own();
  EXPECT_EQ(sum, 254 * 255 / 2);
}

TEST_F(Machine, FindsAReadAfterAWrite) {
  write_own();
  EXPECT_THAT([&] { read_previous(); }, ThrowsMessage<DeviceError>(HasSubstr("a read after a write")));
}

TEST_F(Machine, FindsAWriteAfterARead) {
  read_previous();
  EXPECT_THAT([&] { write_own(); }, ThrowsMessage<DeviceError>(HasSubstr("a write after another access")));
}

TEST_F(Machine, FindsTwoWrites) {
  EXPECT_THROW(machine.for_each_thread([&](uint32_t thread) { machine.share(0, thread); }), DeviceError);
}

TEST_F(Machine, ForgetsSharedMemoryBetweenBlocks) {
  write_own();
  machine.start_block();
  read_previous();
  EXPECT_NE(sum, 254 * 255 / 2);
}

TEST_F(Machine, FindsMisalignedAndStrayAccesses) {
  EXPECT_THROW(machine.load<Word>(address + 8), DeviceError);
  EXPECT_THROW(machine.store(address + 2, uint32_t{0}), DeviceError);
  EXPECT_THROW(machine.shared<uint16_t>(1), DeviceError);
  EXPECT_THROW(machine.shared<uint8_t>(kSharedBytes), DeviceError);
  EXPECT_THROW(machine.table<uint8_t>(sizeof table), DeviceError);
  EXPECT_THROW(machine.address(1), DeviceError);
}

template <class Index>
void check_division() {
  constexpr Index kLargest = ~Index{0} / 2;
  test::Random random(0);
  for (Index power = 1; power != 0; power *= 2) {
    for (const Index value :
         {power - 1, power, power + 1, power + static_cast<Index>(random.between(0, power - 1))}) {
      if (value == 0 || value > kLargest) continue;
      const auto divisor = Divisor<Index>::of(value);
      const Index top = kLargest / value * value;
      for (const Index n : {Index{0}, value - 1, value, top - 1, top, kLargest})
        ASSERT_EQ(divisor.divide(n), n / value) << n << " / " << value;
    }
  }
}

TEST(Divisor, IsExactUpToTheTopBit) {
  check_division<uint32_t>();
  check_division<uint64_t>();
}

}  // namespace
}  // namespace restride::cuda
