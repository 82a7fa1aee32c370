// The other tests are only as good as their means of noticing a fault.
#include <gmock/gmock.h>

#include "reference/numbers.h"
#include "support/check.h"
#include "support/crash_note.h"

namespace restride::test {
namespace {

using testing::HasSubstr;

TEST(Support, NoticesEachStrayByte) {
  Image image(u8, {2}, {.strides = {2}, .shift = 1});
  image.write(reference::array_of(u8, {2}, {1, 2}));
  const Placed placed(image, Position::shifted);
  const auto after_writing_zero_at = [&](int64_t offset) {
    auto* data = static_cast<uint8_t*>(placed.view().data);
    placed.poison();
    std::ranges::copy(image.bytes(), data);
    EXPECT_EQ(placed.difference(false), "");
    data[offset] = 0;
    return placed.difference(false);
  };
  EXPECT_THAT(after_writing_zero_at(-1), HasSubstr("below"));
  EXPECT_THAT(after_writing_zero_at(1), HasSubstr("between"));
  EXPECT_THAT(after_writing_zero_at(2), HasSubstr("{1} holds 0x00 instead of 0x02"));
  EXPECT_THAT(after_writing_zero_at(3), HasSubstr("above"));
}

TEST(Support, NoticesWrongValuesAndPasses) {
  const Twin y = flip(numbers({1, 2, 3}), {0});
  Step wrong = *y;
  wrong.array = y->operands[0]->array;
  EXPECT_FALSE(matches_reference({std::make_shared<Step>(wrong)}));
  EXPECT_FALSE(matches_reference({y}, {.passes = 2}));
}

TEST(SupportDeathTest, AReadPastEitherEndPrintsTheNotes) {
  const Image image(u8, {5}, {});
  const auto read = [&](Position position, int64_t offset) {
    const CrashNote note("the chain");
    const Placed placed(image, position);
    return static_cast<volatile uint8_t*>(placed.view().data)[offset];
  };
  read(Position::front, 0);
  read(Position::back, 4);
  EXPECT_DEATH(read(Position::front, -1), "the chain");
  EXPECT_DEATH(read(Position::back, 5), "the chain");
}

}  // namespace
}  // namespace restride::test
