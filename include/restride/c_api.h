/* The C API. It follows the C++ headers, which say what each operation means; docs/c.md has examples.
 *
 * A function that can fail returns a status, and then leaves its results untouched. No exception leaves any.
 * Each handle that a function gives is the caller's to free, in any order; freeing NULL does nothing.
 * Values, plans and schedules may be used by many threads at once, and graphs and runners by one at a time.
 * A structure that is all zeros but for what you name has the defaults. */
#ifndef RESTRIDE_C_API_H
#define RESTRIDE_C_API_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include <stddef.h>
#include <stdint.h>

#include "restride/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum restride_status {
  RESTRIDE_OK = 0,
  RESTRIDE_ERROR_VALUE = 1,
  RESTRIDE_ERROR_TYPE = 2,
  RESTRIDE_ERROR_INDEX = 3,
  RESTRIDE_ERROR_AXIS = 4,
  RESTRIDE_ERROR_OVERFLOW = 5,
  RESTRIDE_ERROR_MEMORY = 6,
  RESTRIDE_ERROR_KERNEL = 7, /* one of the caller's kernels reported a failure */
  RESTRIDE_ERROR_OTHER = 8
} restride_status;

/* The message of this thread's latest failure, valid until its next one. */
RESTRIDE_API const char* restride_last_error(void);
RESTRIDE_API const char* restride_version(void);
RESTRIDE_API restride_status restride_get_num_threads(int* count);
RESTRIDE_API restride_status restride_set_num_threads(int count);
/* For the text and the bytes that functions below give. */
RESTRIDE_API void restride_free(void* memory);

/* Tensors */

typedef int32_t restride_dtype;
enum {
  RESTRIDE_BOOL = 1,
  RESTRIDE_I8 = 2,
  RESTRIDE_I16 = 3,
  RESTRIDE_I32 = 4,
  RESTRIDE_I64 = 5,
  RESTRIDE_U8 = 6,
  RESTRIDE_U16 = 7,
  RESTRIDE_U32 = 8,
  RESTRIDE_U64 = 9,
  RESTRIDE_F16 = 10,
  RESTRIDE_BF16 = 11,
  RESTRIDE_F32 = 12,
  RESTRIDE_F64 = 13,
  RESTRIDE_C64 = 14,
  RESTRIDE_C128 = 15
};
/* Elements of any other type, which are moved as bytes. */
#define RESTRIDE_OPAQUE(size) (-(restride_dtype)(size))

typedef struct restride_desc {
  restride_dtype dtype;
  int rank;
  /* Logical: (N, C, H, W) in "nhwc" too. */
  const int64_t* shape;
  /* In bytes, for each axis as it lies in memory and then each block. NULL if dense. */
  const int64_t* strides;
  /* "nhwc", "nChw16c"; NULL if row-major. */
  const char* layout;
} restride_desc;

typedef struct restride_view {
  void* data;
  restride_desc desc;
} restride_view;

/* Values: tensors that have not been moved yet. A value keeps those that it was made from alive. */

typedef struct restride_value restride_value;

/* An input in memory that must stay valid until the value has been run. */
RESTRIDE_API restride_status restride_value_of(const void* data, const restride_desc* desc,
                                               restride_value** result);
/* An input whose address each run of a plan supplies. */
RESTRIDE_API restride_status restride_placeholder(const restride_desc* desc, restride_value** result);
/* A dense tensor that can hold the value. Its pointers last as long as the handle. */
RESTRIDE_API restride_status restride_value_desc(const restride_value* x, restride_desc* desc);
RESTRIDE_API void restride_value_free(restride_value* x);

/* Operations. Lists without a length have an entry for each axis of `x`. A constant is the bytes of one
 * element, or NULL for zero. `result` may not be where the only handle of an operand is kept: that would
 * leak. */

/* `steps` may be NULL. */
RESTRIDE_API restride_status restride_slice(const restride_value* x, const int64_t* offsets,
                                            const int64_t* sizes, const int64_t* steps,
                                            restride_value** result);
RESTRIDE_API restride_status restride_flip(const restride_value* x, int64_t axis, restride_value** result);
RESTRIDE_API restride_status restride_roll(const restride_value* x, int64_t shift, int64_t axis,
                                           restride_value** result);
RESTRIDE_API restride_status restride_take(const restride_value* x, const int64_t* indices, size_t count,
                                           int64_t axis, restride_value** result);
RESTRIDE_API restride_status restride_sliding_windows(const restride_value* x, int64_t window, int64_t axis,
                                                      restride_value** result);
/* `mode` is "constant" (or NULL), "edge", "reflect", "symmetric" or "wrap". */
RESTRIDE_API restride_status restride_pad(const restride_value* x, const int64_t* before,
                                          const int64_t* after, const char* mode, const void* constant,
                                          restride_value** result);
/* Gives `count` parts, of the lengths in `sizes`, or of equal ones if it is NULL. */
RESTRIDE_API restride_status restride_split(const restride_value* x, const int64_t* sizes, size_t count,
                                            int64_t axis, restride_value** results);
RESTRIDE_API restride_status restride_concatenate(restride_value* const* inputs, size_t count, int64_t axis,
                                                  restride_value** result);
RESTRIDE_API restride_status restride_stack(restride_value* const* inputs, size_t count, int64_t axis,
                                            restride_value** result);
/* NULL reverses the axes. */
RESTRIDE_API restride_status restride_transpose(const restride_value* x, const int64_t* axes,
                                                restride_value** result);
RESTRIDE_API restride_status restride_reshape(const restride_value* x, const int64_t* shape, int rank,
                                              restride_value** result);
RESTRIDE_API restride_status restride_broadcast_to(const restride_value* x, const int64_t* shape, int rank,
                                                   restride_value** result);
RESTRIDE_API restride_status restride_tile(const restride_value* x, const int64_t* repeats,
                                           restride_value** result);
RESTRIDE_API restride_status restride_repeat(const restride_value* x, int64_t copies, int64_t axis,
                                             restride_value** result);
RESTRIDE_API restride_status restride_full(restride_dtype dtype, const int64_t* shape, int rank,
                                           const void* constant, restride_value** result);
RESTRIDE_API restride_status restride_astype(const restride_value* x, restride_dtype dtype,
                                             restride_value** result);
RESTRIDE_API restride_status restride_reorder(const restride_value* x, const char* layout,
                                              restride_value** result);

/* The eager call: writes values into views, in one pass, with a plan from the cache. */
RESTRIDE_API restride_status restride_copy(restride_value* const* values, const restride_view* outs,
                                           size_t count);

/* Plans */

typedef struct restride_plan restride_plan;

/* `outputs` has a descriptor for each result, or is NULL for dense ones. */
RESTRIDE_API restride_status restride_plan_create(restride_value* const* inputs, size_t input_count,
                                                  restride_value* const* results,
                                                  const restride_desc* outputs, size_t result_count,
                                                  restride_plan** plan);
RESTRIDE_API restride_status restride_plan_run(const restride_plan* plan, const void* const* inputs,
                                               size_t input_count, void* const* outputs, size_t output_count);
/* The same, but first compares each view with the plan's descriptor. Use it for a plan from a file. */
RESTRIDE_API restride_status restride_plan_run_checked(const restride_plan* plan, const restride_view* inputs,
                                                       size_t input_count, const restride_view* outputs,
                                                       size_t output_count);
RESTRIDE_API restride_status restride_plan_explain(const restride_plan* plan, char** text);
RESTRIDE_API restride_status restride_plan_serialize(const restride_plan* plan, void** bytes, size_t* size);
RESTRIDE_API restride_status restride_plan_deserialize(const void* bytes, size_t size, restride_plan** plan);
RESTRIDE_API void restride_plan_free(restride_plan* plan);

/* The planner */

typedef struct restride_graph restride_graph;
typedef struct restride_schedule restride_schedule;
typedef struct restride_runner restride_runner;

enum {
  RESTRIDE_STRIDE_COMPACT = 0,
  RESTRIDE_STRIDE_ANY = 1,
  RESTRIDE_STRIDE_ALIGNED = 2,
  RESTRIDE_STRIDE_FIXED = 3
};

typedef struct restride_stride {
  int32_t rule;
  int64_t bytes;
} restride_stride;

/* What a kernel needs of one input or output: see `Port` in graph_kernel.h. Zeros mean dense and row-major.
 */
typedef struct restride_port {
  const char* layout;
  const restride_stride* strides;
  size_t stride_count;
  int64_t alignment;
} restride_port;

typedef struct restride_kernel_input {
  const restride_value* value;
  restride_port port;
} restride_kernel_input;

typedef struct restride_kernel_output {
  restride_dtype dtype;
  int rank;
  const int64_t* shape;
  restride_port port;
  /* If `may_run_in_place`, this output may overwrite the input with the number `in_place_input`. */
  int may_run_in_place;
  int in_place_input;
  int prefers_fast;
} restride_kernel_output;

/* The views always have strides, and last until it returns. It returns 0, or else the run stops. */
typedef int (*restride_kernel_function)(void* context, const restride_view* inputs,
                                        const restride_view* outputs, void* scratch);

typedef struct restride_kernel {
  const char* name;
  const restride_kernel_input* inputs;
  size_t input_count;
  const restride_kernel_output* outputs;
  size_t output_count;
  restride_kernel_function run;
  void* context;
  int64_t scratch_bytes;
  int64_t scratch_alignment;
} restride_kernel;

/* See `PlanOptions` in graph.h. */
typedef struct restride_plan_options {
  int always_copy;
  int64_t fast_capacity;
  int64_t alignment;
} restride_plan_options;

typedef struct restride_schedule_stats {
  int64_t arena_bytes;
  int64_t fast_bytes;
  int64_t arena_alignment;
  int64_t copied_bytes;
  int64_t unplanned_bytes;
  size_t steps;
  size_t copies;
} restride_schedule_stats;

RESTRIDE_API restride_status restride_graph_create(restride_graph** graph);
/* `alignment` is what each run's buffer promises; 0 for none. */
RESTRIDE_API restride_status restride_graph_input(restride_graph* graph, const char* name,
                                                  const restride_desc* desc, int64_t alignment,
                                                  restride_value** result);
/* The memory must stay valid and unchanged while the graph or a schedule of it is in use. */
RESTRIDE_API restride_status restride_graph_constant(restride_graph* graph, const char* name,
                                                     const void* data, const restride_desc* desc,
                                                     restride_value** result);
/* Gives a value for each of the kernel's outputs. */
RESTRIDE_API restride_status restride_graph_kernel(restride_graph* graph, const restride_kernel* kernel,
                                                   restride_value** results);
/* `desc` may be NULL for a dense row-major buffer. */
RESTRIDE_API restride_status restride_graph_output(restride_graph* graph, const char* name,
                                                   const restride_value* value, const restride_desc* desc,
                                                   int64_t alignment);
/* `options` may be NULL. */
RESTRIDE_API restride_status restride_graph_plan(const restride_graph* graph,
                                                 const restride_plan_options* options,
                                                 restride_schedule** schedule);
RESTRIDE_API void restride_graph_free(restride_graph* graph);

RESTRIDE_API restride_status restride_schedule_get_stats(const restride_schedule* schedule,
                                                         restride_schedule_stats* stats);
/* Why the planner kept one of its copies, as a sentence. */
RESTRIDE_API restride_status restride_schedule_explain_copy(const restride_schedule* schedule, size_t copy,
                                                            char** text);
RESTRIDE_API void restride_schedule_free(restride_schedule* schedule);

/* It allocates whichever of `arena` and `fast` is NULL. */
RESTRIDE_API restride_status restride_runner_create(const restride_schedule* schedule, void* arena,
                                                    void* fast, restride_runner** runner);
RESTRIDE_API restride_status restride_runner_run(restride_runner* runner, const void* const* inputs,
                                                 size_t input_count, void* const* outputs,
                                                 size_t output_count);
RESTRIDE_API void restride_runner_free(restride_runner* runner);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
