#include "restride/eager.h"

#include "restride/ops.h"
#include "runtime/plan_cache.h"
#include "tensor/fail.h"

namespace restride {

void copy(const Value& value, const View& out, Executor* executor) {
  copy(Span<Value>(&value, 1), Span<View>(&out, 1), executor);
}

void copy(Span<Value> values, Span<View> outs, Executor* executor) {
  if (outs.size() != values.size())
    fail("copy", "got ", counted(outs.size(), "output", "outputs"), " for ",
         counted(values.size(), "value", "values"));
  const Chain chain(values);
  SmallVector<const void*, 16> addresses;
  for (const Node* node : chain.nodes()) {
    if (node->kind != NodeKind::input) continue;
    const InputNode& input = as_input(*node);
    if (!input.is_bound)
      fail("copy", "the input ", input.desc.to_string(),
           " has no address; make it from a view, or use a plan");
    addresses.push_back(input.data);
  }
  run_cached(chain, values, addresses, outs, executor);
}

void fill(const View& out, const Scalar& value, Executor* executor) {
  copy(full(out.desc.dtype(), out.desc.shape(), value), out, executor);
}

void fill(const View& out, const Value& values, std::optional<int64_t> axis, Executor* executor) {
  copy(axis ? broadcast_to(values, out.desc.shape(), *axis) : broadcast_to(values, out.desc.shape()), out,
       executor);
}

}  // namespace restride
