// Changing how elements are stored: astype and reorder.
#include "ops/node.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {

bool can_cast(DType from, DType to) {
  const bool is_integer = from.code() >= TypeCode::i8 && from.code() <= TypeCode::u64;
  return from == to || (to.is_float() && (from.is_float() || (is_integer && from.size() <= 4)));
}

Value astype(const Value& x, DType dtype) {
  if (dtype == x.dtype()) return x;
  if (!can_cast(x.dtype(), dtype)) {
    fail(ErrorKind::type, "astype", "cannot cast ", x.dtype(), " to ", dtype,
         "; casts go from integers of up to 32 bits or floats to float16, bfloat16, float32 or float64");
  }
  auto node = std::make_shared<Node>(NodeKind::cast, "astype", dtype, x.shape());
  node->operand = x.node();
  node->layout = x.layout();
  return Value(std::move(node));
}

Value reorder(const Value& x, const Layout& layout) {
  check_layout_fits("reorder", layout, x.shape());
  // A layout matters only when a value is stored, so this moves nothing.
  auto node = derive(x, NodeKind::reshape, "reorder", x.shape());
  node->layout = layout;
  return Value(std::move(node));
}

}  // namespace restride
