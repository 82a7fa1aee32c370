#include "restride/views.h"

#include "ops/axis_map.h"
#include "tensor/shape.h"

namespace restride {
namespace {

/// Turns the strides of a node's operand into its own. False if there are none.
bool step_into(const Node& node, Dims& strides) {
  if (node.kind == NodeKind::transpose) {
    const Dims before = strides;
    for (size_t axis = 0; axis < before.size(); ++axis) strides[axis] = before[node.params[axis]];
    return true;
  }
  if (node.kind == NodeKind::reshape) {
    const auto desc = TensorDesc::strided(node.dtype, node.operand->shape, strides).reshaped(node.shape);
    if (desc) strides = desc->strides();
    return desc.has_value();
  }
  if (node.kind != NodeKind::remap) return false;
  bool is_strided = true;
  for_each_axis_map(node, [&](const AxisMap& map) {
    is_strided = is_strided && map.runs.size() == 1 && (map.runs[0].count == 1 || map.runs[0].copies == 1);
    if (!is_strided || node.shape[map.axis] == 1) return;
    strides[map.axis] *= map.runs[0].copies > 1 ? 0 : map.runs[0].step;
  });
  return is_strided;
}

}  // namespace

Dims view_strides(const Value& view, const Value& base, Ints base_strides) {
  if (base_strides.size() != base.shape().size())
    fail("view_strides", "strides ", base_strides, " do not match shape ", base.shape());
  SmallVector<const Node*, 8> steps;
  for (const Node* node = view.node().get(); node != base.node().get(); node = node->operand.get()) {
    if (!node) fail("view_strides", "the view was not derived from the base alone");
    steps.push_back(node);
  }
  Dims strides(base_strides);
  for (; !steps.empty(); steps.pop_back()) {
    const Node& node = *steps.back();
    if (node.size == 0 || !step_into(node, strides))
      strides = row_major_strides(node.shape, node.dtype.size());
  }
  return strides;
}

}  // namespace restride
