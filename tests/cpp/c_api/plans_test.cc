#include "handles.h"

namespace restride::test {
namespace {

// Transposes a (2, 3) tensor into every other element of its output.
class CPlans : public testing::Test {
 protected:
  std::shared_ptr<restride_plan> make_plan() const {
    const auto x = make(restride_placeholder, &from_);
    const auto y = make(restride_transpose, x.get(), nullptr);
    restride_value *const inputs[] = {x.get()}, *const results[] = {y.get()};
    return make<restride_plan>(restride_plan_create, inputs, 1, results, &to_, 1);
  }

  const Ints64 from_shape_{2, 3}, to_shape_{3, 2}, to_strides_{16, 8};
  const restride_desc from_ = desc_of(from_shape_);
  const restride_desc to_{RESTRIDE_I32, 2, to_shape_.data(), to_strides_.data(), nullptr};
  const Elements expected_{1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6};
  Elements x_{1, 2, 3, 4, 5, 6}, y_ = Elements(11);
};

TEST_F(CPlans, OutliveTheirValues) {
  const auto plan = make_plan();
  const void* const inputs[] = {x_.data()};
  void* const outputs[] = {y_.data()};
  EXPECT_STATUS(restride_plan_run(plan.get(), inputs, 0, outputs, 1), RESTRIDE_ERROR_VALUE, "got 0 inputs");
  EXPECT_STATUS(restride_plan_run(nullptr, inputs, 1, outputs, 1), RESTRIDE_ERROR_VALUE, "plan: it is NULL");
  EXPECT_EQ(y_, Elements(11));
  check(restride_plan_run(plan.get(), inputs, 1, outputs, 1));
  EXPECT_EQ(y_, expected_);
  EXPECT_THAT(make<char>(restride_plan_explain, plan.get()).get(), testing::HasSubstr("transpose"));
}

TEST_F(CPlans, RefuseANullAddressUnlessThereAreNoElements) {
  const auto plan = make_plan();
  const void *const given[] = {x_.data()}, *const missing[] = {nullptr};
  void *const outputs[] = {y_.data()}, *const nowhere[] = {nullptr};
  EXPECT_STATUS(restride_plan_run(plan.get(), missing, 1, outputs, 1), RESTRIDE_ERROR_VALUE,
                "input 0, int32 (2, 3), has a null address");
  EXPECT_STATUS(restride_plan_run(plan.get(), given, 1, nowhere, 1), RESTRIDE_ERROR_VALUE, "output 0");
  const restride_view input{x_.data(), from_}, output{nullptr, to_};
  EXPECT_STATUS(restride_plan_run_checked(plan.get(), &input, 1, &output, 1), RESTRIDE_ERROR_VALUE, "NULL");
  restride_value* x = nullptr;
  EXPECT_STATUS(restride_value_of(nullptr, &from_, &x), RESTRIDE_ERROR_VALUE, "data: the address");
  EXPECT_EQ(y_, Elements(11));

  const Ints64 no_elements{0, 3};
  const restride_view empty{nullptr, desc_of(no_elements)};
  const auto value = make(restride_value_of, nullptr, &empty.desc);
  restride_value* const values[] = {value.get()};
  check(restride_copy(values, &empty, 1));
}

TEST_F(CPlans, GoThroughBytes) {
  void* bytes = nullptr;
  size_t size = 0;
  check(restride_plan_serialize(make_plan().get(), &bytes, &size));
  restride_plan* damaged = nullptr;
  EXPECT_STATUS(restride_plan_deserialize(bytes, size - 1, &damaged), RESTRIDE_ERROR_VALUE, "damaged");
  const auto plan = make<restride_plan>(restride_plan_deserialize, bytes, size);
  restride_free(bytes);

  const restride_view input{x_.data(), from_}, output{y_.data(), to_}, dense{y_.data(), desc_of(to_shape_)};
  EXPECT_STATUS(restride_plan_run_checked(plan.get(), &input, 1, &dense, 1), RESTRIDE_ERROR_VALUE, "(16, 8)");
  check(restride_plan_run_checked(plan.get(), &input, 1, &output, 1));
  EXPECT_EQ(y_, expected_);
}

TEST(CMemory, ALackOfItIsAStatus) {
  // Storing this plan needs a dense copy of all that it holds.
  const Ints64 shape{int64_t{1} << 56}, strides{0};
  const restride_desc desc{RESTRIDE_U8, 1, shape.data(), strides.data(), nullptr};
  const auto x = make(restride_value_of, "", &desc);
  restride_value* const results[] = {x.get()};
  const auto plan = make<restride_plan>(restride_plan_create, nullptr, 0, results, nullptr, 1);
  void* bytes = nullptr;
  size_t size = 0;
  EXPECT_STATUS(restride_plan_serialize(plan.get(), &bytes, &size), RESTRIDE_ERROR_MEMORY, "out of memory");
}

}  // namespace
}  // namespace restride::test
