// Turns a video frame into a network's input: padded to a square, planar, float.
#include <stdio.h>
#include <stdlib.h>

#include "restride/c_api.h"

static void check(restride_status status) {
  if (status == RESTRIDE_OK) return;
  fprintf(stderr, "%s\n", restride_last_error());
  exit(1);
}

static uint8_t frame[720][1280][3];
static float tensor[3][1280][1280];

int main() {
  const restride_desc desc = {.dtype = RESTRIDE_U8, .rank = 3, .shape = (int64_t[]){720, 1280, 3}};
  const int64_t border[] = {280, 0, 0}, axes[] = {2, 0, 1};
  const uint8_t grey = 114;

  restride_value* steps[4];
  check(restride_placeholder(&desc, &steps[0]));
  check(restride_pad(steps[0], border, border, "constant", &grey, &steps[1]));
  check(restride_transpose(steps[1], axes, &steps[2]));
  check(restride_astype(steps[2], RESTRIDE_F32, &steps[3]));

  restride_plan* plan;
  check(restride_plan_create(&steps[0], 1, &steps[3], nullptr, 1, &plan));
  for (int i = 0; i < 4; ++i) restride_value_free(steps[i]);

  frame[0][0][2] = 255;
  check(restride_plan_run(plan, (const void*[]){frame}, 1, (void*[]){tensor}, 1));
  restride_plan_free(plan);

  printf("restride %s: border %g, first pixel %g\n", restride_version(), tensor[2][0][0], tensor[2][280][0]);
  return tensor[2][0][0] == 114 && tensor[2][280][0] == 255 ? 0 : 1;
}
