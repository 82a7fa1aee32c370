#include "handles.h"

namespace restride::test {
namespace {

struct Seen {
  int status = 0;
  std::string layout;
  Ints64 strides;
  bool had_scratch = false;
  bool ran_in_place = false;
};

// Negates the six adjacent elements of its input.
int negate(void* context, const restride_view* x, const restride_view* y, void* scratch) {
  Seen& seen = *static_cast<Seen*>(context);
  seen = {seen.status, x->desc.layout == nullptr ? "" : x->desc.layout,
          Ints64(y->desc.strides, y->desc.strides + 2), scratch != nullptr, x->data == y->data};
  for (int i = 0; i < 6; ++i) static_cast<int32_t*>(y->data)[i] = -static_cast<const int32_t*>(x->data)[i];
  return seen.status;
}

// y = concatenate([negate(x), constant]), where the kernel wants its tensors column-major.
class CPlanner : public testing::Test {
 protected:
  void SetUp() override {
    const restride_desc desc = desc_of(shape_);
    const restride_port columns{"ba", nullptr, 0, 4};
    const auto x = make(restride_graph_input, graph_.get(), "x", &desc, 0);
    const restride_kernel_input input{x.get(), columns};
    const restride_kernel_output output{RESTRIDE_I32, 2, shape_.data(), columns, 1, 0, 0};
    const restride_kernel kernel{"negate", &input, 1, &output, 1, negate, &seen_, 100, 0};
    const auto negated = make(restride_graph_kernel, graph_.get(), &kernel);
    const auto constant = make(restride_graph_constant, graph_.get(), "c", x_.data(), &desc);
    restride_value* const parts[] = {negated.get(), constant.get()};
    check(
        restride_graph_output(graph_.get(), "y", make(restride_concatenate, parts, 2, 1).get(), nullptr, 0));
  }

  std::shared_ptr<restride_schedule> plan(const restride_plan_options* options = nullptr) const {
    return make<restride_schedule>(restride_graph_plan, graph_.get(), options);
  }
  restride_status run(const std::shared_ptr<restride_runner>& runner) {
    const void* const inputs[] = {x_.data()};
    void* const outputs[] = {y_.data()};
    return restride_runner_run(runner.get(), inputs, 1, outputs, 1);
  }

  const Ints64 shape_{2, 3};
  const Elements x_{1, 2, 3, 4, 5, 6}, expected_{-1, -2, -3, 1, 2, 3, -4, -5, -6, 4, 5, 6};
  Elements y_ = Elements(12);
  Seen seen_;
  std::shared_ptr<restride_graph> graph_ = make<restride_graph>(restride_graph_create);
};

TEST_F(CPlanner, AKernelGetsWhatItsPortsAskFor) {
  const auto runner = make<restride_runner>(restride_runner_create, plan().get(), nullptr, nullptr);
  graph_.reset();
  check(run(runner));
  EXPECT_EQ(y_, expected_);
  EXPECT_EQ(seen_.layout, "ba");
  EXPECT_EQ(seen_.strides, (Ints64{8, 4}));
  EXPECT_TRUE(seen_.had_scratch);
  EXPECT_TRUE(seen_.ran_in_place);
}

TEST_F(CPlanner, TakesOptionsAndTheCallersArena) {
  const restride_plan_options options{1, 0, 256};
  const auto schedule = plan(&options);
  restride_schedule_stats stats;
  check(restride_schedule_get_stats(schedule.get(), &stats));
  alignas(256) char arena[4096] = {};
  ASSERT_EQ(stats.arena_alignment, 256);
  ASSERT_LE(stats.arena_bytes, sizeof arena);
  check(run(make<restride_runner>(restride_runner_create, schedule.get(), arena, nullptr)));
  EXPECT_EQ(y_, expected_);
  EXPECT_FALSE(seen_.ran_in_place);
  EXPECT_THAT(arena, testing::Contains(6));

  EXPECT_STRNE(make<char>(restride_schedule_explain_copy, schedule.get(), stats.copies - 1).get(), "");
  char* text = nullptr;
  EXPECT_STATUS(restride_schedule_explain_copy(schedule.get(), stats.copies, &text), RESTRIDE_ERROR_INDEX,
                "copy");
}

TEST_F(CPlanner, AKernelsFailureStopsTheRun) {
  const auto runner = make<restride_runner>(restride_runner_create, plan().get(), nullptr, nullptr);
  seen_.status = 42;
  EXPECT_STATUS(run(runner), RESTRIDE_ERROR_KERNEL, "kernel 'negate' returned 42");
  seen_.status = 0;
  check(run(runner));
  EXPECT_EQ(y_, expected_);
}

TEST_F(CPlanner, BadKernelsAreRefused) {
  const restride_stride rule{9, 0};
  const restride_kernel_output output{RESTRIDE_I32, 2, shape_.data(), {nullptr, &rule, 1, 0}, 0, 0, 0};
  restride_kernel kernel{nullptr, nullptr, 0, &output, 1, negate, nullptr, 0, 0};
  restride_value* result = nullptr;
  EXPECT_STATUS(restride_graph_kernel(graph_.get(), &kernel, &result), RESTRIDE_ERROR_VALUE,
                "name: it is NULL");
  kernel.name = "bad";
  EXPECT_STATUS(restride_graph_kernel(graph_.get(), &kernel, &result), RESTRIDE_ERROR_VALUE,
                "9 is not a rule");
  EXPECT_EQ(result, nullptr);
}

}  // namespace
}  // namespace restride::test
