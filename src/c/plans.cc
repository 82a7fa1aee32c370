#include "c/tensors.h"
#include "restride/eager.h"
#include "restride/serialize.h"

struct restride_plan {
  restride::Plan plan;
};

namespace c = restride::c;

restride_status restride_copy(restride_value* const* values, const restride_view* outs, size_t count) {
  return c::guarded(
      __func__, [&] { copy(c::to_values(values, count, "values"), c::to_views<void>(outs, count, "outs")); });
}

restride_status restride_plan_create(restride_value* const* inputs, size_t input_count,
                                     restride_value* const* results, const restride_desc* outputs,
                                     size_t result_count, restride_plan** plan) {
  return c::give(__func__, plan, [&] {
    std::vector<restride::TensorDesc> descs;
    for (size_t i = 0; outputs != nullptr && i < result_count; ++i) descs.push_back(c::to_desc(outputs[i]));
    return restride::Plan(c::to_values(inputs, input_count, "inputs"),
                          c::to_values(results, result_count, "results"), descs);
  });
}

restride_status restride_plan_run(const restride_plan* plan, const void* const* inputs, size_t input_count,
                                  void* const* outputs, size_t output_count) {
  return c::guarded(__func__, [&] {
    c::required(plan, "plan")
        .plan.run(c::list_of(inputs, input_count, "inputs"), c::list_of(outputs, output_count, "outputs"));
  });
}

restride_status restride_plan_run_checked(const restride_plan* plan, const restride_view* inputs,
                                          size_t input_count, const restride_view* outputs,
                                          size_t output_count) {
  return c::guarded(__func__, [&] {
    c::required(plan, "plan")
        .plan.run_checked(c::to_views<const void>(inputs, input_count, "inputs"),
                          c::to_views<void>(outputs, output_count, "outputs"));
  });
}

restride_status restride_plan_explain(const restride_plan* plan, char** text) {
  return c::guarded(__func__, [&] {
    char*& place = c::required(text, "text");
    place = c::to_malloced(c::required(plan, "plan").plan.explain());
  });
}

restride_status restride_plan_serialize(const restride_plan* plan, void** bytes, size_t* size) {
  return c::guarded(__func__, [&] {
    void*& place = c::required(bytes, "bytes");
    size_t& length = c::required(size, "size");
    const std::string stored = serialize(c::required(plan, "plan").plan);
    place = c::to_malloced(stored);
    length = stored.size();
  });
}

restride_status restride_plan_deserialize(const void* bytes, size_t size, restride_plan** plan) {
  return c::give(__func__, plan, [&] {
    return restride::deserialize({c::list_of(static_cast<const char*>(bytes), size, "bytes").data(), size});
  });
}

void restride_plan_free(restride_plan* plan) { delete plan; }
