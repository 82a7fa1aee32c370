#include "restride/eager.h"

#include "restride/ops.h"
#include "runtime/plan_cache.h"
#include "runtime/plan_impl.h"
#include "tensor/fail.h"

namespace restride {
namespace {

void check_device(const char* role, const TensorDesc& desc, Device device, Device of_first_output) {
  if (device == of_first_output) return;
  fail("copy", "the ", role, ' ', desc.to_string(), " is on ", device.name(), ", but output 0 is on ",
       of_first_output.name(), "; all tensors of a call must be on one device");
}

Value filled(const View& out, const Scalar& value) { return full(out.desc.dtype(), out.desc.shape(), value); }

Value filled(const View& out, const Value& values, std::optional<int64_t> axis) {
  return axis ? broadcast_to(values, out.desc.shape(), *axis) : broadcast_to(values, out.desc.shape());
}

// What every eager call comes to.
void copy_views(Span<Value> values, Span<View> outs, const RunOptions& options) {
  check_output_count(outs.size(), values.size());
  for (const View& out : outs) check_device("output", out.desc, out.device, outs.front().device);
  const Chain chain(values);
  SmallVector<const void*, 16> addresses;
  for (const Node* node : chain.inputs()) {
    const InputNode& input = as_input(*node);
    if (!input.is_bound)
      fail("copy", "the input ", input.desc.to_string(),
           " has no address; make it from a view, or use a plan");
    check_device("input", input.desc, input.device, outs.front().device);
    addresses.push_back(input.data);
  }
  run_cached(chain, values, addresses, outs, options);
}

}  // namespace

void copy(Span<Value> values, Span<View> outs, Executor* executor) {
  copy_views(values, outs, {.executor = executor});
}

void copy(Span<Value> values, Span<View> outs, CudaStream stream) {
  copy_views(values, outs, {.stream = stream});
}

void copy(const Value& value, const View& out, Executor* executor) {
  copy(Span<Value>(&value, 1), Span<View>(&out, 1), executor);
}

void copy(const Value& value, const View& out, CudaStream stream) {
  copy(Span<Value>(&value, 1), Span<View>(&out, 1), stream);
}

void fill(const View& out, const Scalar& value, Executor* executor) {
  copy(filled(out, value), out, executor);
}

void fill(const View& out, const Scalar& value, CudaStream stream) { copy(filled(out, value), out, stream); }

void fill(const View& out, const Value& values, std::optional<int64_t> axis, Executor* executor) {
  copy(filled(out, values, axis), out, executor);
}

void fill(const View& out, const Value& values, std::optional<int64_t> axis, CudaStream stream) {
  copy(filled(out, values, axis), out, stream);
}

}  // namespace restride
