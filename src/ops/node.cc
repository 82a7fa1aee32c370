#include "ops/node.h"

#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {

Node::Node(NodeKind node_kind, const char* name, DType type, Ints extents)
    : kind(node_kind),
      dtype(type),
      size(checked_size(name, extents, type)),
      shape(extents),
      operation(name) {}

// Frees what only this node holds in a loop, since a long chain would overflow the stack. The list runs
// through the nodes themselves, since this may be on the way out of a failed allocation.
Node::~Node() {
  if (operands().empty()) return;
  std::shared_ptr<const Node> orphans;
  const auto let_go = [&](std::shared_ptr<const Node>& held) {
    if (held.use_count() == 1 && !held->operands().empty()) held->next_orphan = std::exchange(orphans, held);
    held.reset();
  };
  const auto let_go_of_operands = [&](Node& node) {
    let_go(node.operand);
    std::ranges::for_each(node.joined, let_go);
  };
  let_go_of_operands(*this);
  while (const std::shared_ptr<const Node> orphan = std::move(orphans)) {
    orphans = std::move(orphan->next_orphan);
    let_go_of_operands(const_cast<Node&>(*orphan));
  }
}

InputNode::InputNode(TensorDesc description, const void* address, bool has_address, Device where)
    : Node(NodeKind::input, "input", description.dtype(), description.shape()),
      desc(std::move(description)),
      data(address),
      device(where),
      is_bound(has_address) {
  layout = desc.layout();
}

Value::Value(TensorDesc desc) : node_(std::make_shared<InputNode>(std::move(desc), nullptr, false)) {}
Value::Value(ConstView view)
    : node_(std::make_shared<InputNode>(std::move(view.desc), view.data, true, view.device)) {}
Value::Value(View view)
    : node_(std::make_shared<InputNode>(std::move(view.desc), view.data, true, view.device)) {}

DType Value::dtype() const { return node_->dtype; }
const Dims& Value::shape() const { return node_->shape; }
int64_t Value::size() const { return node_->size; }
const Layout& Value::layout() const { return node_->layout; }

std::shared_ptr<Node> derive(const Value& x, NodeKind kind, const char* operation, Ints shape) {
  auto node = std::make_shared<Node>(kind, operation, x.dtype(), shape);
  node->operand = x.node();
  if (std::ssize(shape) == x.layout().rank()) node->layout = x.layout();
  return node;
}

Value reshaped(const char* operation, const Value& x, Ints shape) {
  if (std::ranges::equal(shape, x.shape())) return x;
  return Value(derive(x, NodeKind::reshape, operation, shape));
}

Value transposed(const char* operation, const Value& x, Ints axes) {
  if (std::ranges::is_sorted(axes)) return x;
  Dims shape;
  for (const int64_t axis : axes) shape.push_back(x.shape()[axis]);
  auto node = derive(x, NodeKind::transpose, operation, shape);
  node->params.append(axes);
  return Value(std::move(node));
}

Value with_layout_of(const Value& x, const Value& result) {
  return x.layout().rank() != 0 && x.rank() == result.rank() ? reorder(result, x.layout()) : result;
}

}  // namespace restride
