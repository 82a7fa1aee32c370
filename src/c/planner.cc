#include "c/tensors.h"
#include "restride/graph.h"

struct restride_graph {
  restride::Graph graph;
};

struct restride_schedule {
  std::shared_ptr<const restride::Schedule> schedule;
};

struct restride_runner {
  std::shared_ptr<const restride::Schedule> schedule;
  restride::Runner runner;
};

namespace restride::c {
namespace {

std::string to_name(const char* name) { return &required(name, "name"); }
int64_t to_alignment(int64_t alignment, int64_t otherwise = 1) {
  return alignment == 0 ? otherwise : alignment;
}

Stride to_stride(const restride_stride& stride) {
  switch (stride.rule) {
    case RESTRIDE_STRIDE_COMPACT: return Stride::compact();
    case RESTRIDE_STRIDE_ANY: return Stride::any();
    case RESTRIDE_STRIDE_ALIGNED: return Stride::aligned(stride.bytes);
    case RESTRIDE_STRIDE_FIXED: return Stride::fixed(stride.bytes);
    default: fail("port", stride.rule, " is not a rule for strides");
  }
}

Port to_port(const restride_port& given) {
  Port port{to_layout(given.layout), {}, to_alignment(given.alignment)};
  for (const restride_stride& stride : list_of(given.strides, given.stride_count, "strides"))
    port.strides.push_back(to_stride(stride));
  return port;
}

// One call's views as C sees them. Unless a kernel has a great many, this does not allocate.
class CallViews {
 public:
  CallViews(const KernelCall& call, const std::vector<std::string>& layouts) {
    size_t stride_count = 0;
    for (const ConstView& view : call.inputs) stride_count += view.desc.strides().size();
    for (const View& view : call.outputs) stride_count += view.desc.strides().size();
    strides_.reserve(stride_count);
    for (const ConstView& view : call.inputs) add(const_cast<void*>(view.data), view.desc, layouts);
    for (const View& view : call.outputs) add(view.data, view.desc, layouts);
  }

  const restride_view* data() const { return views_.data(); }

 private:
  void add(void* data, const TensorDesc& desc, const std::vector<std::string>& layouts) {
    const std::string& layout = layouts[views_.size()];
    views_.push_back({data,
                      {from_dtype(desc.dtype()), desc.rank(), desc.shape().data(), strides_.end(),
                       layout.empty() ? nullptr : layout.c_str()}});
    strides_.append(desc.physical_strides());
  }

  SmallVector<restride_view, 32> views_;
  SmallVector<int64_t, 256> strides_;
};

Kernel to_kernel(const restride_kernel& given) {
  Kernel kernel{to_name(given.name)};
  std::vector<std::string> layouts;
  for (const restride_kernel_input& input : list_of(given.inputs, given.input_count, "inputs")) {
    kernel.inputs.emplace_back(required(input.value, "the value of an input").value, to_port(input.port));
    layouts.push_back(kernel.inputs.back().port.layout.name());
  }
  for (const restride_kernel_output& output : list_of(given.outputs, given.output_count, "outputs")) {
    kernel.outputs.push_back({to_dtype(output.dtype), Dims(to_shape(output.shape, output.rank)),
                              to_port(output.port),
                              output.may_run_in_place ? std::optional(output.in_place_input) : std::nullopt,
                              output.prefers_fast != 0});
    layouts.push_back(kernel.outputs.back().port.layout.name());
  }
  kernel.scratch = {given.scratch_bytes, to_alignment(given.scratch_alignment)};
  if (given.run == nullptr) return kernel;
  kernel.run = [run = given.run, context = given.context, name = kernel.name,
                layouts](const KernelCall& call) {
    const CallViews views(call, layouts);
    const int status = run(context, views.data(), views.data() + call.inputs.size(), call.scratch.data());
    if (status != 0) throw KernelFailure(text("kernel '", name, "' returned ", status));
  };
  return kernel;
}

PlanOptions to_options(const restride_plan_options* given) {
  PlanOptions options;
  if (given == nullptr) return options;
  options.always_copy = given->always_copy != 0;
  options.fast_capacity = given->fast_capacity;
  options.alignment = to_alignment(given->alignment, options.alignment);
  return options;
}

}  // namespace
}  // namespace restride::c

namespace c = restride::c;

restride_status restride_graph_create(restride_graph** graph) {
  return c::give(__func__, graph, [] { return restride::Graph(); });
}

restride_status restride_graph_input(restride_graph* graph, const char* name, const restride_desc* desc,
                                     int64_t alignment, restride_value** result) {
  return c::give(__func__, result, [&] {
    return c::required(graph, "graph")
        .graph.input(c::to_name(name), c::to_desc(c::required(desc, "desc")), c::to_alignment(alignment));
  });
}

restride_status restride_graph_constant(restride_graph* graph, const char* name, const void* data,
                                        const restride_desc* desc, restride_value** result) {
  return c::give(__func__, result, [&] {
    return c::required(graph, "graph")
        .graph.constant(c::to_name(name), c::to_view(data, c::required(desc, "desc"), "data"));
  });
}

restride_status restride_graph_kernel(restride_graph* graph, const restride_kernel* kernel,
                                      restride_value** results) {
  return c::guarded(__func__, [&] {
    c::list_of(results, c::required(kernel, "kernel").output_count, "results");
    c::give_all(c::required(graph, "graph").graph.kernel(c::to_kernel(*kernel)), results);
  });
}

restride_status restride_graph_output(restride_graph* graph, const char* name, const restride_value* value,
                                      const restride_desc* desc, int64_t alignment) {
  return c::guarded(__func__, [&] {
    c::required(graph, "graph")
        .graph.output(c::to_name(name), c::required(value, "value").value,
                      desc == nullptr ? std::nullopt : std::optional(c::to_desc(*desc)),
                      c::to_alignment(alignment));
  });
}

restride_status restride_graph_plan(const restride_graph* graph, const restride_plan_options* options,
                                    restride_schedule** schedule) {
  return c::give(__func__, schedule, [&] {
    return std::make_shared<const restride::Schedule>(
        c::required(graph, "graph").graph.plan(c::to_options(options)));
  });
}

void restride_graph_free(restride_graph* graph) { delete graph; }

restride_status restride_schedule_get_stats(const restride_schedule* schedule,
                                            restride_schedule_stats* stats) {
  return c::guarded(__func__, [&] {
    const restride::Schedule& planned = *c::required(schedule, "schedule").schedule;
    c::required(stats, "stats") = {planned.arena_bytes,  planned.fast_bytes,      planned.arena_alignment,
                                   planned.copied_bytes, planned.unplanned_bytes, planned.steps.size(),
                                   planned.copies.size()};
  });
}

restride_status restride_schedule_explain_copy(const restride_schedule* schedule, size_t copy, char** text) {
  return c::guarded(__func__, [&] {
    char*& place = c::required(text, "text");
    const auto& copies = c::required(schedule, "schedule").schedule->copies;
    if (copy >= copies.size())
      restride::fail(restride::ErrorKind::index, "copy", copy, " is not below their number, ", copies.size());
    place = c::to_malloced(copies[copy].explanation);
  });
}

void restride_schedule_free(restride_schedule* schedule) { delete schedule; }

restride_status restride_runner_create(const restride_schedule* schedule, void* arena, void* fast,
                                       restride_runner** runner) {
  return c::guarded(__func__, [&] {
    restride_runner*& place = c::required(runner, "runner");
    const auto& shared = c::required(schedule, "schedule").schedule;
    place = new restride_runner{shared, restride::Runner(*shared, {arena, fast})};
  });
}

restride_status restride_runner_run(restride_runner* runner, const void* const* inputs, size_t input_count,
                                    void* const* outputs, size_t output_count) {
  return c::guarded(__func__, [&] {
    c::required(runner, "runner")
        .runner.run(c::list_of(inputs, input_count, "inputs"), c::list_of(outputs, output_count, "outputs"));
  });
}

void restride_runner_free(restride_runner* runner) { delete runner; }
