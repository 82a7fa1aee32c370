#include "packing/checker.h"

#include <gtest/gtest.h>

namespace restride::test {
namespace {

TEST(PackingChecker, AcceptsBuffersThatOnlyTouch) {
  EXPECT_EQ(find_fault({{0, 2, 4}, {2, 3, 4}, {0, 3, 4, 4}}, {0, 0, 4}, 8), "");
}

TEST(PackingChecker, FindsEachKindOfFault) {
  const Buffers buffers{{0, 2, 4}, {1, 3, 8, 2}};
  EXPECT_EQ(find_fault(buffers, {0, 2}), "1 overlaps 0");
  EXPECT_EQ(find_fault(buffers, {7, 0}), "1 overlaps 0");
  EXPECT_EQ(find_fault(buffers, {2, 0}), "1 overlaps 0");
  EXPECT_EQ(find_fault(buffers, {0, 5}), "bad offset for 1");
  EXPECT_EQ(find_fault(buffers, {-4, 0}), "bad offset for 0");
  EXPECT_EQ(find_fault(buffers, {0, 4}, 11), "over capacity");
  EXPECT_EQ(find_fault(buffers, {0}), "wrong number of offsets");
}

}  // namespace
}  // namespace restride::test
