// The emulator's checks must be able to fail, and the kernel's arithmetic be right at its limits.
#include "cuda/checked_machine.h"

#include <gmock/gmock.h>

#include "cuda/emulator.h"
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
  Word words[2] = {};
  Address tensor = reinterpret_cast<Address>(words);
  Allocation memory{tensor + 1, tensor + sizeof words - 1};
  CheckedMachine machine{{address, address + sizeof table}, {&address, 1}, {&memory, 1}};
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
  EXPECT_THROW(machine.load<Word>(tensor + 8), DeviceError);
  EXPECT_THROW(machine.store(tensor + 2, uint32_t{0}), DeviceError);
  EXPECT_THROW(machine.table<uint32_t>(2), DeviceError);
  EXPECT_THROW(machine.shared<uint16_t>(1), DeviceError);
  EXPECT_THROW(machine.shared<uint8_t>(kSharedBytes), DeviceError);
  EXPECT_THROW(machine.table<uint8_t>(sizeof table), DeviceError);
  EXPECT_THROW(machine.address(1), DeviceError);
}

TEST_F(Machine, FindsAWordThatReachesOutsideATensor) {
  EXPECT_EQ(machine.load<uint8_t>(memory.begin) + machine.load<uint8_t>(memory.end - 1), 0);
  for (const Address word : {tensor, tensor + kWord}) {
    EXPECT_THAT([&] { machine.load<Word>(word); }, ThrowsMessage<DeviceError>(HasSubstr("outside all")));
    EXPECT_THAT([&] { machine.store(word, Word{}); }, ThrowsMessage<DeviceError>(HasSubstr("outside all")));
  }
}

TEST_F(Machine, FindsABarrierThatNotAllThreadsReach) {
  EXPECT_THAT([&] { machine.for_each_thread([&](uint32_t /*thread*/) { machine.sync(); }); },
              ThrowsMessage<DeviceError>(HasSubstr("a barrier of its own")));
}

// Runs two blocks on one number.
void launch_on_a_number(EmulatedGpu::Kernel* kernel) {
  EmulatedGpu gpu(kernel);
  uint32_t number = 0;
  const auto address = reinterpret_cast<Address>(&number);
  const std::shared_ptr<void> tables(gpu.upload("tables"), [&](void* memory) { gpu.free_upload(memory); });
  gpu.launch({tables.get(), 0, {}}, 2, {&address, 1}, {});
}

TEST(Emulator, FindsAResultThatDependsOnTheOrderOfBlocks) {
  launch_on_a_number([](auto& machine, auto&, uint32_t) { machine.store(machine.address(0), 7U); });
  const std::array<EmulatedGpu::Kernel*, 3> races = {
      [](auto& machine, auto&, uint32_t block) { machine.store(machine.address(0), block); },
      [](CheckedMachine& machine, auto&, uint32_t) {
        machine.store(machine.address(0), machine.load<uint32_t>(machine.address(0)) + 1);
      },
      [](CheckedMachine& machine, auto&, uint32_t block) {
        if (block == 0) machine.store(machine.address(0), machine.shared<uint32_t>(0));
      }};
  for (EmulatedGpu::Kernel* race : races)
    EXPECT_THAT([&] { launch_on_a_number(race); }, ThrowsMessage<DeviceError>(HasSubstr("order of blocks")));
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
