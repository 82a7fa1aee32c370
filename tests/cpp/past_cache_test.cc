// Outputs of over 64 MiB, which are written with streaming stores. Those need whole, aligned cache lines.
#include "support/check.h"

namespace restride::test {
namespace {

void check_aligned_and_not(const Twin& y) {
  ASSERT_GT(y->array.bytes.size(), size_t{64} << 20);
  // The planned runs start the output at a page, and end it at one; this shift splits every element too.
  EXPECT_TRUE(matches_reference({y}, {{Storage{.shift = 19}}}));
}

TEST(PastCache, PaddedRows) {
  check_aligned_and_not(pad(input(c128, {2050, 2047}), {{1, 2}}, PadMode::reflect));
}

TEST(PastCache, Shuffles) { check_aligned_and_not(transpose(input(f32, {3, 5'600'001}), {1, 0})); }

TEST(PastCache, TransposeOfWholeLines) { check_aligned_and_not(transpose(input(f32, {4096, 4112}), {1, 0})); }

TEST(PastCache, TransposeOfOddExtents) { check_aligned_and_not(transpose(input(f64, {2903, 2897}), {1, 0})); }

TEST(PastCache, Cast) { check_aligned_and_not(astype(flip(input(u8, {2903, 2897}), {0}), f64)); }

TEST(PastCache, Broadcast) { check_aligned_and_not(broadcast_to(input(c128, {41}), {41, 102'401}, 0)); }

}  // namespace
}  // namespace restride::test
