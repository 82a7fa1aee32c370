#include "ops/node.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

void check_count(const char* operation, Span<Value> inputs) {
  if (inputs.empty()) fail(operation, "needs at least one input");
  if (std::ssize(inputs) > kMaxParts)
    fail(operation, inputs.size(), " inputs exceed the limit of ", kMaxParts);
}

Value join(const char* operation, Span<Value> inputs, int axis) {
  const Value& first = inputs.front();
  Dims shape = first.shape();
  int64_t extent = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& x = inputs[i];
    if (x.dtype() != first.dtype()) {
      fail(ErrorKind::type, operation, "input ", i, " has type ", x.dtype(), ", but input 0 has ",
           first.dtype());
    }
    if (x.rank() == first.rank()) shape[axis] = x.shape()[axis];
    if (x.shape() != shape) {
      fail(operation, "input ", i, " has shape ", x.shape(), ", but input 0 has ", first.shape(),
           "; they may differ only on axis ", axis);
    }
    extent = checked_add(operation, extent, shape[axis]);
  }
  shape[axis] = extent;

  auto node = std::make_shared<Node>(NodeKind::concat, operation, first.dtype(), shape);
  node->layout = first.layout();
  node->params.push_back(axis);
  node->joined.reserve(inputs.size());
  for (const Value& x : inputs) node->joined.push_back(x.node());
  return Value(std::move(node));
}

}  // namespace

Value concatenate(Span<Value> inputs, int64_t axis) {
  check_count("concatenate", inputs);
  if (inputs.front().rank() == 0) fail("concatenate", "input 0 has no axes to join along");
  return join("concatenate", inputs, normalize_axis("concatenate", axis, inputs.front().rank()));
}

Value stack(Span<Value> inputs, int64_t axis) {
  check_count("stack", inputs);
  const Value& first = inputs.front();
  const int along = normalize_axis("stack", axis, first.rank() + 1);
  Dims shape = first.shape();
  shape.insert(along, 1);

  std::vector<Value> layers;
  layers.reserve(inputs.size());
  for (const Value& x : inputs) {
    if (x.shape() != first.shape())
      fail("stack", "input ", layers.size(), " has shape ", x.shape(), ", but input 0 has ", first.shape());
    layers.push_back(reshaped("stack", x, shape));
  }
  return join("stack", layers, along);
}

}  // namespace restride
