#include <gmock/gmock.h>

#include "floats.h"

namespace restride::test {
namespace {

using testing::ElementsAre;

TEST(Rearrange, SplitsReordersAndMerges) {
  const Value x(TensorDesc(f32, {2, 4, 6}));
  EXPECT_THAT(rearrange(x, "b (h p) w -> (b p) 1 (w h)", {{"p", 2}}).shape(), ElementsAre(4, 1, 12));
  Floats floats;
  EXPECT_THAT(elements_of(rearrange(floats.numbered({2, 4}), "a (b c) -> (c a b)", {{"c", 2}})),
              ElementsAre(1, 3, 5, 7, 2, 4, 6, 8));
}

TEST(Rearrange, RepeatsAlongNewAxes) {
  Floats floats;
  EXPECT_THAT(elements_of(rearrange(floats.numbered({2}), "a -> (2 a n)", {{"n", 2}})),
              ElementsAre(1, 1, 2, 2, 1, 1, 2, 2));
}

TEST(Rearrange, AnEllipsisStandsForAnyNumberOfAxes) {
  EXPECT_THAT(rearrange(Value(TensorDesc(f32, {2, 3, 4, 5})), "a ... b -> b (... a)").shape(),
              ElementsAre(5, 24));
  EXPECT_THAT(rearrange(Value(TensorDesc(f32, {2, 5})), "a ... b -> b ... 1 a").shape(),
              ElementsAre(5, 1, 2));
}

TEST(Rearrange, KeepsALayoutAtTheSameRank) {
  const Value x(TensorDesc(f32, {1, 32, 4, 4}, "nChw16c"));
  EXPECT_EQ(rearrange(x, "n (c p) h w -> n c (h p) w", {{"p", 2}}).layout(), Layout("nChw16c"));
}

TEST(Rearrange, AnErrorShowsThePatternTheShapeAndTheSizes) {
  const Value x(TensorDesc(f32, {4, 6}));
  EXPECT_THAT(
      [&] { rearrange(x, "a (b c) -> a b c", {{"b", 4}}); },
      testing::ThrowsMessage<Error>(testing::StrEq("rearrange: axis 1 of extent 6 does not divide by 4 "
                                                   "(pattern 'a (b c) -> a b c', shape (4, 6), b=4)")));
  EXPECT_THROW(rearrange(x, "a b -> b a", {{"a", 4}, {"a", 4}}), Error);
  EXPECT_THROW(rearrange(x, "a b -> a b 99999999999999999999"), Error);
}

TEST(ViewStrides, FollowTheStepsUntilOneMustCopy) {
  const Value x(TensorDesc(f32, {4, 6}));
  const Value turned = transpose(index(x, {Range{.step = -1}, Range{.step = 2}}));
  EXPECT_THAT(view_strides(turned, x, {48, 4}), ElementsAre(8, -48));
  EXPECT_THAT(view_strides(broadcast_to(turned, {5, 3, 4}), x, {48, 4}), ElementsAre(0, 8, -48));
  EXPECT_THAT(view_strides(transpose(reshape(turned, {2, 6})), x, {48, 4}), ElementsAre(4, 24));
  EXPECT_THROW(view_strides(x, turned, {8, -48}), Error);
  EXPECT_THROW(view_strides(turned, x, {48}), Error);
}

}  // namespace
}  // namespace restride::test
