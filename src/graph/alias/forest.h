// Alias trees. A tensor is a value at a port; all tensors of one tree lie in the memory of its root.
#pragma once

#include "graph/alias/views.h"

namespace restride::graph {

enum class Role : uint8_t {
  input,
  constant,
  computed,  // a kernel writes it
  output,
  demanded,  // a kernel reads it
  shared,    // no port sees it: it is there for other tensors to lie in, or to be copied from
  folded,    // demanded, and computed from constants while planning
  scratch,
};

/// How a tensor's placement follows from its parent's.
enum class Link : uint8_t {
  none,
  view,     // it is rearranged from the parent
  part,     // the parent is assembled from it
  overlay,  // a kernel overwrites one with the other
};

/// Why an alias was not made.
struct Refusal {
  CopyReason reason = CopyReason::not_a_view;
  int tensor = -1;                    // whose port or place is at fault
  std::vector<int64_t> strides = {};  // that it was offered, in the order of memory
};

/// Bytes of a tensor that nothing writes in place, so that a move has to.
struct Shortfall {
  int origin;  // an operation
  int64_t bytes;
  Refusal refusal;
  bool is_constant = false;
};

struct Tensor {
  Tensor(Role its_role, int its_op, const Port& its_port, TensorDesc desc, const Label* its_owner)
      : role(its_role), op(its_op), port(&its_port), owner(its_owner), placement{std::move(desc)} {}

  Role role;
  Link link = Link::none;
  bool prefers_fast = false;
  int op;  // -1 for scratch
  int root = -1;
  int parent = -1;
  Ids children;
  const Port* port;
  const Label* owner;  // the kernel whose port it is, or the input or output
  Placement placement;
  std::vector<Hop> path;  // for a part: from the parent's operation to its own
  std::vector<Shortfall> shortfalls;

  int64_t bytes() const { return placement.desc.size() * placement.desc.dtype().size(); }
  /// The memory that it takes as a root.
  int64_t span() const { return placement.desc.byte_range().size(); }
  /// Whether the planner chooses its address and strides.
  bool is_movable() const { return role == Role::computed || role == Role::demanded || role >= Role::shared; }
  bool is_in_arena() const { return is_movable() && role != Role::folded; }
  /// Whether its contents come from its parts and from moves.
  bool is_assembled() const { return role >= Role::output && role <= Role::folded && link != Link::view; }
};

/// The new placements of a tree's tensors, checked against all their ports but not yet applied.
struct Relocation {
  std::vector<std::pair<int, Placement>> placements = {};  // the top tensor first
  /// Views that do not survive, and become copies.
  std::vector<int> evicted = {};
  int64_t evicted_bytes = 0;
  /// Set if it cannot be done, or says why the first view was evicted.
  std::optional<Refusal> refusal = {};
  bool is_possible = true;
};

class Forest {
 public:
  static constexpr size_t kMaxCandidates = 32;

  explicit Forest(const Dag& dag);

  int size() const { return static_cast<int>(tensors_.size()); }
  Tensor& operator[](int id) { return tensors_[id]; }
  const Tensor& operator[](int id) const { return tensors_[id]; }
  const Tensor& root_of(int id) const { return tensors_[tensors_[id].root]; }
  /// The tensors that hold a value, oldest first.
  Span<int> on_op(int op) const { return on_op_[op]; }
  /// Those of them that are tried for an alias. Thousands of outputs or ports on one value must not each try
  /// all the others.
  Span<int> candidates_on(int op) const {
    return on_op(op).first(std::min(on_op_[op].size(), kMaxCandidates));
  }

  int add(Tensor tensor);
  /// Takes back the last `add`, of a tensor that has no links.
  void remove_last();

  /// What follows if the root `top` moves to `placement` in the tree of `new_root`. With `may_evict`, a view
  /// that breaks is given up, unless others depend on it.
  Relocation relocate(int top, const Placement& placement, int new_root, bool may_evict) const;
  /// Applies a relocation. With a parent, the tree becomes part of the parent's.
  void apply(Relocation relocation, int parent = -1, Link link = Link::none, std::vector<Hop> path = {});

  /// The tensors of a tree, parents first.
  SmallVector<int, 16> members(int root) const;

 private:
  Derived derive(const Tensor& child, const Placement& parent) const;

  const Dag* dag_;
  std::vector<Tensor> tensors_;
  std::vector<Ids> on_op_;
};

/// The same memory, for elements of another type of the same size.
Placement retyped(const Placement& placement, DType dtype);

}  // namespace restride::graph
