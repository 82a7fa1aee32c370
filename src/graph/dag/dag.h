// The graph as the planner reads it: numbered values, with declarations resolved and kernels in order.
#pragma once

#include "graph/boxes.h"
#include "graph/graph_impl.h"

namespace restride::graph {

/// The first three are sources, which have memory from the start. The others are moves.
enum class OpKind : uint8_t {
  input,
  constant,
  computed,
  fill,
  reshape,
  transpose,
  remap,
  concat,
  cast,
  embed
};

/// Element `i` of the window is element `offsets + i * steps` of the tensor; a step of 0 repeats.
struct Window : Box {
  Dims steps;
};

/// One value, and the operation that makes it.
struct Op {
  Op(OpKind op_kind, Value result, Span<int> its_operands, const Label* its_label)
      : kind(op_kind),
        bytes(result.size() * result.dtype().size()),
        operands(its_operands),
        label(its_label),
        origin(its_label),
        dtype(result.dtype()),
        shape(result.shape()),
        axis(kind == OpKind::concat ? static_cast<int>(result.node()->params[0]) : 0),
        value(std::move(result)) {}

  OpKind kind;
  int64_t bytes;
  Ids operands;
  const Label* label;
  /// What its copies are blamed on: its label, or else that of what it feeds.
  const Label* origin;
  // The passes read these often, and the nodes lie all over the heap.
  DType dtype;
  Dims shape;
  int axis;  // of a concat
  /// Gives the other parameters. Its own operands are not to be followed.
  Value value;
  const Embed* embed = nullptr;

  // What `Dag::finish` adds.
  std::vector<int64_t> starts;  // of a concat's operands, and their end
  int position = -1;            // in `Dag::order`
  int users = 0;
  bool is_constant = false;

  const Node& node() const { return *value.node(); }
  bool is_source() const { return kind <= OpKind::computed; }
  /// Whether it only picks and arranges the elements of one operand.
  bool rearranges() const { return kind >= OpKind::reshape && kind <= OpKind::remap; }
  const char* operation() const {
    return is_source() ? "copy" : embed != nullptr ? "embed" : node().operation;
  }
};

struct KernelOps {
  int number;
  Ids inputs;
  Ids outputs;
};

struct Dag {
  /// Drops what nothing reads, orders the rest and works out the facts that depend on users.
  void finish(const Graph::Impl& graph);

  /// The window of its operand that a remap selects, if it is one: a slice, a flip or a broadcast.
  std::optional<Window> selection(const Op& op) const;
  /// The window of a concat, an embed or a remap that holds all of an operand, if there is one.
  std::optional<Window> slot(const Op& op, int operand) const;
  /// Whether all that lies around the slots is constant.
  bool has_constant_border(const Op& op) const;

  /// The operation on other operands.
  Value apply(const Op& op, Span<Value> operands) const;
  /// The same for a part of an embed.
  Value apply_embed(const Op& op, const Box& region, Span<Value> operands) const;

  std::vector<Op> ops;
  std::vector<int> order;          // operands before their users
  std::vector<KernelOps> kernels;  // in the order in which they run
  std::vector<int> inputs;
  std::vector<int> outputs;
  int64_t unplanned_bytes = 0;
};

/// Throws on a cycle and on a value without a meaning.
Dag lower(const Graph::Impl& graph, bool simplify);

}  // namespace restride::graph
