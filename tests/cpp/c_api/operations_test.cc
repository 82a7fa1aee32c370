#include <thread>

#include "handles.h"

namespace restride::test {
namespace {

using Handle = std::shared_ptr<restride_value>;

Elements evaluate(const Handle& value, size_t count) {
  Elements elements(count, -1);
  restride_view out{elements.data(), {}};
  check(restride_value_desc(value.get(), &out.desc));
  restride_value* const values[] = {value.get()};
  check(restride_copy(values, &out, 1));
  return elements;
}

void expect(const Handle& value, const Ints64& shape, const Elements& elements) {
  restride_desc desc;
  check(restride_value_desc(value.get(), &desc));
  ASSERT_EQ(Ints64(desc.shape, desc.shape + desc.rank), shape);
  EXPECT_EQ(evaluate(value, elements.size()), elements);
}

class COperations : public testing::Test {
 protected:
  template <class Function, class... Args>
  Handle on_x(Function function, Args... args) const {
    return make(function, x_.get(), args...);
  }

  const Elements data_{1, 2, 3, 4, 5, 6};
  const Ints64 shape_{2, 3};
  const restride_desc desc_ = desc_of(shape_);
  const Handle x_ = make(restride_value_of, data_.data(), &desc_);
};

TEST_F(COperations, Selecting) {
  expect(on_x(restride_slice, Ints64{1, 1}.data(), Ints64{1, 2}.data(), nullptr), {1, 2}, {5, 6});
  expect(on_x(restride_slice, Ints64{0, 2}.data(), Ints64{1, 2}.data(), Ints64{1, -2}.data()), {1, 2},
         {3, 1});
  expect(on_x(restride_flip, -1), {2, 3}, {3, 2, 1, 6, 5, 4});
  expect(on_x(restride_roll, 2, 1), {2, 3}, {2, 3, 1, 5, 6, 4});
  expect(on_x(restride_take, Ints64{-1, 0}.data(), 2, 1), {2, 2}, {3, 1, 6, 4});
  expect(on_x(restride_sliding_windows, 2, 1), {2, 2, 2}, {1, 2, 2, 3, 4, 5, 5, 6});
}

TEST_F(COperations, Padding) {
  const Ints64 before{0, 1}, after{-1, 2};
  const int32_t nine = 9;
  expect(on_x(restride_pad, before.data(), after.data(), nullptr, nullptr), {1, 6}, {0, 1, 2, 3, 0, 0});
  expect(on_x(restride_pad, before.data(), after.data(), "constant", &nine), {1, 6}, {9, 1, 2, 3, 9, 9});
  expect(on_x(restride_pad, before.data(), after.data(), "reflect", nullptr), {1, 6}, {2, 1, 2, 3, 2, 1});
  expect(make(restride_full, RESTRIDE_I32, Ints64{2}.data(), 1, &nine), {2}, {9, 9});
}

TEST_F(COperations, SplittingAndJoining) {
  restride_value* parts[2];
  check(restride_split(x_.get(), Ints64{1, -1}.data(), 2, 1, parts));
  std::swap(parts[0], parts[1]);
  const Handle joined = make(restride_concatenate, parts, 2, 1);
  for (restride_value* part : parts) restride_value_free(part);
  expect(joined, {2, 3}, {2, 3, 1, 5, 6, 4});

  check(restride_split(x_.get(), nullptr, 2, 0, parts));
  expect(make(restride_stack, parts, 2, -1), {1, 3, 2}, {1, 4, 2, 5, 3, 6});
  for (restride_value* part : parts) restride_value_free(part);
}

TEST_F(COperations, RearrangingAndRepeating) {
  expect(on_x(restride_transpose, nullptr), {3, 2}, {1, 4, 2, 5, 3, 6});
  expect(on_x(restride_transpose, Ints64{0, 1}.data()), {2, 3}, data_);
  expect(on_x(restride_reshape, Ints64{-1}.data(), 1), {6}, data_);
  expect(on_x(restride_broadcast_to, Ints64{2, 2, 3}.data(), 3), {2, 2, 3},
         {1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6});
  expect(on_x(restride_tile, Ints64{1, 2}.data()), {2, 6}, {1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6});
  expect(on_x(restride_repeat, 2, 1), {2, 6}, {1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6});
}

TEST_F(COperations, TypesLayoutsAndStrides) {
  EXPECT_EQ(evaluate(on_x(restride_astype, RESTRIDE_F32), 6)[1], 0x40000000);
  expect(on_x(restride_reorder, "aB4b"), {2, 3}, {1, 2, 3, 0, 4, 5, 6, 0});

  const Ints64 two{2}, backwards{-16};
  const restride_desc pairs{RESTRIDE_OPAQUE(8), 1, two.data(), backwards.data(), nullptr};
  expect(make(restride_value_of, &data_[4], &pairs), {2}, {5, 6, 1, 2});
}

TEST(CTypes, EachHasItsName) {
  const std::pair<restride_dtype, const char*> types[] = {
      {RESTRIDE_BOOL, "bool"},   {RESTRIDE_I8, "int8"},       {RESTRIDE_I16, "int16"},
      {RESTRIDE_I32, "int32"},   {RESTRIDE_I64, "int64"},     {RESTRIDE_U8, "uint8"},
      {RESTRIDE_U16, "uint16"},  {RESTRIDE_U32, "uint32"},    {RESTRIDE_U64, "uint64"},
      {RESTRIDE_F16, "float16"}, {RESTRIDE_BF16, "bfloat16"}, {RESTRIDE_F32, "float32"},
      {RESTRIDE_F64, "float64"}, {RESTRIDE_C64, "complex64"}, {RESTRIDE_C128, "complex128"}};
  for (const auto& [dtype, name] : types) {
    const Handle zero = make(restride_full, dtype, nullptr, 0, nullptr);
    restride_value* result = nullptr;
    EXPECT_STATUS(restride_astype(zero.get(), RESTRIDE_OPAQUE(3), &result), RESTRIDE_ERROR_TYPE,
                  std::string("cast ") + name + " to opaque3");
  }
}

TEST_F(COperations, FailuresGiveAStatusAndAMessageAndNoResult) {
  restride_value* const x = x_.get();
  restride_value* result = x;
  const Ints64 ones{1, 1};
  EXPECT_STATUS(restride_flip(x, 2, &result), RESTRIDE_ERROR_AXIS, "restride_flip: flip: axis 2");
  EXPECT_STATUS(restride_take(x, Ints64{3}.data(), 1, 1, &result), RESTRIDE_ERROR_INDEX, "index 3");
  EXPECT_STATUS(restride_astype(x, 0, &result), RESTRIDE_ERROR_TYPE, "0 is not a type");
  EXPECT_STATUS(restride_reshape(x, ones.data(), -1, &result), RESTRIDE_ERROR_VALUE, "rank -1");
  EXPECT_STATUS(restride_reorder(x, "nchw", &result), RESTRIDE_ERROR_VALUE, "'nchw' has 4 axes");
  EXPECT_STATUS(restride_pad(x, ones.data(), ones.data(), "mean", nullptr, &result), RESTRIDE_ERROR_VALUE,
                "'mean'");
  EXPECT_STATUS(restride_pad(x, ones.data(), ones.data(), "edge", x, &result), RESTRIDE_ERROR_VALUE,
                "no constant");
  EXPECT_STATUS(restride_split(x, nullptr, 0, 0, &result), RESTRIDE_ERROR_VALUE, "split");
  EXPECT_STATUS(restride_flip(nullptr, 0, &result), RESTRIDE_ERROR_VALUE, "x: it is NULL");
  EXPECT_STATUS(restride_flip(x, 0, nullptr), RESTRIDE_ERROR_VALUE, "result: it is NULL");
  EXPECT_STATUS(restride_tile(x, nullptr, &result), RESTRIDE_ERROR_VALUE, "should have 2 entries");
  restride_value* const inputs[] = {x, nullptr};
  EXPECT_STATUS(restride_stack(inputs, 2, 0, &result), RESTRIDE_ERROR_VALUE, "entry 1 is NULL");
  EXPECT_EQ(result, x);
  restride_value_free(nullptr);
}

TEST(CErrors, EachThreadHasItsOwnMessage) {
  EXPECT_STATUS(restride_set_num_threads(0), RESTRIDE_ERROR_VALUE, "not 0");
  std::thread([] {
    EXPECT_STREQ(restride_last_error(), "");
    EXPECT_STATUS(restride_get_num_threads(nullptr), RESTRIDE_ERROR_VALUE, "count");
  }).join();
  EXPECT_THAT(restride_last_error(), testing::HasSubstr("not 0"));

  int count = 0;
  check(restride_set_num_threads(5));
  check(restride_get_num_threads(&count));
  EXPECT_EQ(count, 5);
}

}  // namespace
}  // namespace restride::test
