// Each error names the operation and the offending values, and has the kind that NumPy raises.
#include <limits>

#include "restride/restride.h"
#include "support/errors.h"

namespace restride {
namespace {

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

Value tensor(Ints shape, DType dtype = f32) { return Value(TensorDesc(dtype, shape)); }

TEST(OperationErrors, Selecting) {
  const Value x = tensor({4, 6});
  EXPECT_REFUSED(slice(x, {0}, {1}), ErrorKind::value, "slice");
  EXPECT_REFUSED(slice(x, {0, 0}, {1, -7}), ErrorKind::value, "slice", "-7");
  EXPECT_REFUSED(slice(x, {0, 0}, {1, 1}, {1, 0}), ErrorKind::value, "slice", "step");
  EXPECT_REFUSED(slice(x, {0, 5}, {4, 2}), ErrorKind::index, "slice", "5", "2", "6");
  EXPECT_REFUSED(slice(x, {-1, 0}, {1, 1}), ErrorKind::index, "slice", "-1");
  EXPECT_REFUSED(index(x, {0, -7}), ErrorKind::index, "index", "-7", "6");
  EXPECT_REFUSED(index(x, {0, 0, 0}), ErrorKind::index, "index", "3");
  EXPECT_REFUSED(index(x, {Ellipsis{}, Ellipsis{}}), ErrorKind::index, "ellipsis");
  EXPECT_REFUSED(index(x, {Range{.step = 0}}), ErrorKind::value, "step");
  EXPECT_REFUSED(flip(x, {2}), ErrorKind::axis, "flip", "2");
  EXPECT_REFUSED(flip(x, {1, -1}), ErrorKind::value, "flip", "1");
  EXPECT_REFUSED(take(x, {0, 9}, 1), ErrorKind::index, "take", "9", "6");
  EXPECT_REFUSED(take(x, {0, 1, 2}, {2, 2}, 1), ErrorKind::value, "take", "(2, 2)");
  EXPECT_REFUSED(roll(x, {1, 2, 3}, {0, 1}), ErrorKind::value, "roll");
  EXPECT_REFUSED(sliding_windows(x, {7}, {1}), ErrorKind::value, "sliding_window", "7", "6");
}

TEST(OperationErrors, Padding) {
  const Value x = tensor({4, 6}, u8);
  EXPECT_REFUSED(pad(x, {{1, 1}, {1, 1}, {1, 1}}), ErrorKind::value, "pad", "3");
  EXPECT_REFUSED(pad(x, {{0, 0}, {-5, -2}}), ErrorKind::value, "pad", "-5", "6");
  EXPECT_REFUSED(pad(tensor({0}), {{1, 0}}, PadMode::edge), ErrorKind::value, "pad", "empty");
  EXPECT_REFUSED(pad(x, {{-4, 1}, {0, 0}}, PadMode::wrap), ErrorKind::value, "pad", "empty");
  EXPECT_REFUSED(pad(x, {{1, 1}}, 300), ErrorKind::overflow, "pad", "300", "uint8");
  EXPECT_REFUSED(pad_with(x, {{1, 1}}, {{1, 2}, {3, 4}, {5, 6}}), ErrorKind::value, "pad", "3");
  EXPECT_EQ(parse_pad_mode("symmetric"), PadMode::symmetric);
  EXPECT_EQ(parse_pad_mode("median"), std::nullopt);
}

TEST(OperationErrors, SplittingAndJoining) {
  const Value x = tensor({4, 6});
  EXPECT_REFUSED(split(x, 5, 1), ErrorKind::value, "split", "5", "6");
  EXPECT_REFUSED(array_split(x, 0), ErrorKind::value, "split", "0");
  EXPECT_REFUSED(split_sizes(x, {1, 2}), ErrorKind::value, "split", "(1, 2)", "4");
  EXPECT_REFUSED(split_sizes(x, {-1, -1}), ErrorKind::value, "split", "-1");
  EXPECT_REFUSED(concatenate({}), ErrorKind::value, "concatenate");
  EXPECT_REFUSED(concatenate({x, x, tensor({4, 5})}), ErrorKind::value, "concatenate", "input 2", "(4, 5)",
                 "(4, 6)");
  EXPECT_REFUSED(concatenate({x, tensor({4, 6}, i32)}), ErrorKind::type, "concatenate", "int32", "float32");
  EXPECT_REFUSED(concatenate({x, x}, -3), ErrorKind::axis, "concatenate", "-3");
  EXPECT_REFUSED(stack({x, tensor({5, 6})}), ErrorKind::value, "stack", "(5, 6)", "(4, 6)");
}

TEST(OperationErrors, Rearranging) {
  const Value x = tensor({4, 6});
  EXPECT_REFUSED(transpose(x, {0}), ErrorKind::value, "transpose");
  EXPECT_REFUSED(transpose(x, {1, 1}), ErrorKind::value, "transpose", "1");
  EXPECT_REFUSED(swapaxes(x, 0, 5), ErrorKind::axis, "swapaxes", "5");
  EXPECT_REFUSED(moveaxis(x, {0, 1}, {0}), ErrorKind::value, "moveaxis");
  EXPECT_REFUSED(rot90(x, 1, 1, 1), ErrorKind::value, "rot90");
  EXPECT_REFUSED(reshape(x, {5, 5}), ErrorKind::value, "reshape", "(5, 5)");
  EXPECT_REFUSED(reshape(x, {-1, -1}), ErrorKind::value, "reshape", "-1");
  EXPECT_REFUSED(reshape(tensor({0}), {0, -1}), ErrorKind::value, "reshape", "-1");
  EXPECT_REFUSED(squeeze(x, {1}), ErrorKind::value, "squeeze", "6");
  EXPECT_REFUSED(expand_dims(x, {3}), ErrorKind::axis, "expand_dims", "3");
  EXPECT_REFUSED(depth_to_space(x, 2), ErrorKind::value, "depth_to_space", "(4, 6)");
  EXPECT_REFUSED(depth_to_space(tensor({1, 6, 2, 2}), 2), ErrorKind::value, "depth_to_space", "6");
  EXPECT_REFUSED(space_to_depth(tensor({1, 1, 4, 7}), 2), ErrorKind::value, "space_to_depth", "7");
  EXPECT_REFUSED(space_to_depth(tensor({1, 1, 4, 4}), 0), ErrorKind::value, "space_to_depth", "0");
}

TEST(OperationErrors, RepeatingAndConverting) {
  const Value x = tensor({4, 6});
  EXPECT_REFUSED(broadcast_to(x, {4, 7}), ErrorKind::value, "broadcast_to", "(4, 6)", "(4, 7)");
  EXPECT_REFUSED(broadcast_to(tensor({3}), {4, 6}, 0), ErrorKind::value, "broadcast_to", "3", "(4, 6)");
  EXPECT_REFUSED(tile(x, {-2}), ErrorKind::value, "tile", "-2");
  EXPECT_REFUSED(repeat(x, {1, 2, 3}, 0), ErrorKind::value, "repeat", "3", "4");
  EXPECT_REFUSED(repeat(x, {-2}, 0), ErrorKind::value, "repeat", "-2");
  EXPECT_REFUSED(astype(x, i32), ErrorKind::type, "astype", "float32", "int32");
  EXPECT_REFUSED(reorder(x, "nChw8c"), ErrorKind::value, "reorder", "nChw8c", "(4, 6)");
}

TEST(OperationErrors, ArgumentsThatOverflow) {
  const Value x = tensor({4, 6});
  const Value long_axis = tensor({int64_t{1} << 59}, u8);
  EXPECT_THROW(slice(x, {kMax, 0}, {kMax, 1}), Error);
  EXPECT_THROW(slice(x, {0, 0}, {3, 1}, {kMin, 1}), Error);
  EXPECT_THROW(take(x, {kMin}, 0), Error);
  EXPECT_THROW(flip(x, {kMin}), Error);
  EXPECT_THROW(pad(x, {{kMax, kMax}}), Error);
  EXPECT_THROW(pad(x, {{kMin, kMin}}), Error);
  EXPECT_THROW(split_sizes(x, {kMax, kMax, 6}), Error);
  EXPECT_THROW(concatenate(std::vector(32, long_axis)), Error);
  EXPECT_THROW(reshape(x, {(int64_t{1} << 61) + 3, 8}), Error);
  EXPECT_THROW(expand_dims(tensor(Dims(kMaxRank, 1)), {0}), Error);
  EXPECT_THROW(depth_to_space(tensor({1, 4, 2, 2}), int64_t{1} << 32), Error);
  EXPECT_THROW(broadcast_to(x, {kMax, 4, 6}), Error);
  EXPECT_THROW(tile(x, {int64_t{1} << 62, 1}), Error);
  EXPECT_THROW(repeat(x, {int64_t{1} << 62}, 0), Error);
  EXPECT_THROW(astype(long_axis, f64), Error);
}

}  // namespace
}  // namespace restride
