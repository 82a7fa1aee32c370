// What the operations record. All of them reduce to the few kinds of node here, so the compiler never
// learns what a pad or a roll is.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "restride/value.h"

namespace restride {

enum class NodeKind : uint8_t {
  input,      // `constants` holds the elements, if the node owns them
  constant,   // `constants` holds the element
  reshape,    // row-major order is kept
  transpose,  // `params` holds the operand's axis for each of the node's
  remap,      // `params` holds an index map for each axis that changes: see axis_map.h
  concat,     // `params` holds the axis
  cast,
};

struct Node {
  /// Checks the shape. `name` is the operation that the user called, and must be a literal.
  Node(NodeKind node_kind, const char* name, DType type, Ints extents);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  std::span<const std::shared_ptr<const Node>> operands() const {
    if (operand) return {&operand, 1};
    return joined;
  }

  // What a walk along the chain reads comes first, in one or two cache lines.
  NodeKind kind;
  DType dtype;
  int64_t size;
  std::shared_ptr<const Node> operand;
  std::vector<std::shared_ptr<const Node>> joined;
  Dims shape;
  const char* operation;
  Layout layout;
  std::string constants;
  SmallVector<int64_t, 40> params;
  /// For the destructor alone.
  mutable std::shared_ptr<const Node> next_orphan;
};

struct InputNode : Node {
  InputNode(TensorDesc description, const void* address, bool has_address, Device where = {});

  TensorDesc desc;
  mutable const void* data;  // see `rebind`
  Device device;
  bool is_bound;
};

inline const InputNode& as_input(const Node& node) { return static_cast<const InputNode&>(node); }

/// A node on one operand, with its type and, at the same rank, its layout.
std::shared_ptr<Node> derive(const Value& x, NodeKind kind, const char* operation, Ints shape);

/// `reshape` and `transpose` for callers that have checked their own arguments.
Value reshaped(const char* operation, const Value& x, Ints shape);
Value transposed(const char* operation, const Value& x, Ints axes);

/// For operations that pass through another rank: gives `result` the layout of `x` if their ranks agree.
Value with_layout_of(const Value& x, const Value& result);

}  // namespace restride
