// Two kernels whose outputs are joined. The planner has each write its half of the caller's buffer.
#include <stdio.h>
#include <stdlib.h>

#include "restride/c_api.h"

static void check(restride_status status) {
  if (status == RESTRIDE_OK) return;
  fprintf(stderr, "%s\n", restride_last_error());
  exit(1);
}

// Takes dense rows, with any distance between them.
static int scale(void* factor, const restride_view* x, const restride_view* y,
                 [[maybe_unused]] void* scratch) {
  for (int64_t row = 0; row < x->desc.shape[0]; ++row) {
    const float* from = (const float*)((const char*)x->data + row * x->desc.strides[0]);
    float* to = (float*)((char*)y->data + row * y->desc.strides[0]);
    for (int64_t i = 0; i < x->desc.shape[1]; ++i) to[i] = from[i] * *(float*)factor;
  }
  return 0;
}

int main() {
  const int64_t shape[] = {2, 3};
  const restride_stride rules[] = {{.rule = RESTRIDE_STRIDE_ANY}, {.rule = RESTRIDE_STRIDE_COMPACT}};
  const restride_port rows = {.strides = rules, .stride_count = 2, .alignment = sizeof(float)};
  const restride_desc desc = {.dtype = RESTRIDE_F32, .rank = 2, .shape = shape};
  const restride_kernel_output output = {.dtype = RESTRIDE_F32, .rank = 2, .shape = shape, .port = rows};
  float factors[] = {10, 100};

  restride_graph* graph;
  restride_value *x, *halves[2], *y;
  check(restride_graph_create(&graph));
  check(restride_graph_input(graph, "x", &desc, sizeof(float), &x));
  for (int i = 0; i < 2; ++i) {
    const restride_kernel_input input = {x, rows};
    const restride_kernel kernel = {.name = i == 0 ? "left" : "right",
                                    .inputs = &input,
                                    .input_count = 1,
                                    .outputs = &output,
                                    .output_count = 1,
                                    .run = scale,
                                    .context = &factors[i]};
    check(restride_graph_kernel(graph, &kernel, &halves[i]));
  }
  check(restride_concatenate(halves, 2, 1, &y));
  check(restride_graph_output(graph, "y", y, nullptr, sizeof(float)));

  restride_schedule* schedule;
  restride_schedule_stats stats;
  restride_runner* runner;
  check(restride_graph_plan(graph, nullptr, &schedule));
  check(restride_schedule_get_stats(schedule, &stats));
  check(restride_runner_create(schedule, nullptr, nullptr, &runner));

  const float in[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float out[2][6];
  check(restride_runner_run(runner, (const void*[]){in}, 1, (void*[]){out}, 1));
  printf("%zu steps, %zu copies; the second row is %g ... %g\n", stats.steps, stats.copies, out[1][0],
         out[1][5]);

  restride_runner_free(runner);
  restride_schedule_free(schedule);
  restride_graph_free(graph);
  restride_value_free(x);
  restride_value_free(halves[0]);
  restride_value_free(halves[1]);
  restride_value_free(y);
  return stats.copies == 0 && out[1][0] == 40 && out[1][5] == 600 ? 0 : 1;
}
