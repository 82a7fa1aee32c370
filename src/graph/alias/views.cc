#include "graph/alias/views.h"

#include <ranges>

#include "fuse/compose.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

// Longer chains are not worth composing on the chance that they undo themselves.
constexpr size_t kMaxComposedChain = 16;

bool is_blocked(const Placement& placement) { return placement.desc.layout().block_count() != 0; }

Derived reshaped_to(const Placement& from, const Dims& shape) {
  if (std::optional<TensorDesc> desc = from.desc.reshaped(shape)) return Placement{*desc, from.offset};
  return is_blocked(from) ? CopyReason::layout : CopyReason::not_a_view;
}

// Axis `i` of the result is axis `axes[i]` of `from`.
Derived permuted(const Placement& from, Ints axes) {
  if (is_blocked(from)) return CopyReason::layout;
  Dims shape;
  Dims strides;
  for (const int64_t axis : axes) {
    shape.push_back(from.desc.shape()[axis]);
    strides.push_back(from.desc.strides()[axis]);
  }
  return Placement{TensorDesc::strided(from.desc.dtype(), shape, strides), from.offset};
}

Derived through(const Dag& dag, const Op& op, const Placement& operand) {
  if (op.kind == OpKind::reshape) return reshaped_to(operand, op.shape);
  if (op.kind == OpKind::transpose) return permuted(operand, op.node().params);
  const std::optional<Window> window = dag.selection(op);
  return window ? window_of(operand, *window) : CopyReason::not_a_view;
}

// A chain can be a view although a value on its way is not: sliding windows, or a shuffle that a slice
// undoes. The compiler then finds a single piece. `chain` lists the last operation first.
std::optional<Placement> composed(const Dag& dag, Span<int> chain, const Placement& from) {
  const Value input(from.desc);
  Value result = input;
  for (const int id : chain | std::views::reverse) result = dag.apply(dag.ops[id], {result});
  const fuse::Program program =
      fuse::compose(Chain({result}), {input.node().get()}, {}, {result}, {{result.dtype(), result.shape()}});
  if (program.passes.size() != 1 || program.passes[0].size() != 1) return std::nullopt;
  const fuse::Pieces& pieces = program.passes[0][0].pieces;
  if (pieces.size() != 1 || program.sources[pieces[0].source].place.space != fuse::Space::input)
    return std::nullopt;

  fuse::Piece piece = pieces[0];
  fuse::normalize(piece);
  Dims extents;
  Dims strides;
  for (const fuse::Loop& loop : piece.loops) {
    extents.push_back(loop.extent);
    strides.push_back(loop.src);
  }
  const Placement loops{TensorDesc::strided(result.dtype(), extents, strides), from.offset + piece.src};
  return reshaped_to(loops, result.shape()).placement;
}

}  // namespace

Derived window_of(const Placement& whole, const Window& window) {
  const TensorDesc& desc = whole.desc;
  Dims strides = desc.strides();
  int64_t offset = whole.offset;
  for (int axis = 0; axis < desc.rank(); ++axis) {
    const int64_t lanes = desc.layout().lanes(axis);
    const int64_t begin = window.offsets[axis];
    const int64_t end = begin + window.sizes[axis];
    if (lanes > 1 &&
        (window.steps[axis] != 1 || begin % lanes != 0 || (end % lanes != 0 && end != desc.shape()[axis])))
      return CopyReason::block_boundary;
    offset += begin / lanes * strides[axis];
    strides[axis] *= window.steps[axis];
  }
  return Placement{with_strides(desc.dtype(), window.sizes, desc.layout(), strides), offset};
}

Derived view_of(const Dag& dag, int id, int ancestor, const Placement& placement) {
  SmallVector<int, 16> chain;
  for (; id != ancestor; id = dag.ops[id].operands[0]) chain.push_back(id);
  Derived view = placement;
  for (size_t i = chain.size(); i-- > 0;) {
    view = through(dag, dag.ops[chain[i]], *view.placement);
    if (view.placement) continue;
    const bool may_recover =
        (i != 0 || view.reason == CopyReason::layout) && chain.size() <= kMaxComposedChain;
    const std::optional<Placement> found = may_recover ? composed(dag, chain, placement) : std::nullopt;
    return found ? *found : view;
  }
  return view;
}

Derived part_of(const Dag& dag, const Op& op, int operand, const Placement& placement) {
  if (op.kind == OpKind::reshape) return reshaped_to(placement, dag.ops[op.operands[0]].shape);
  if (op.kind == OpKind::transpose) {
    Dims inverse(op.shape.size());
    for (int axis = 0; axis < std::ssize(inverse); ++axis) inverse[op.node().params[axis]] = axis;
    return permuted(placement, inverse);
  }
  const std::optional<Window> slot = dag.slot(op, operand);
  return slot ? window_of(placement, *slot) : CopyReason::not_a_view;
}

Derived part_along(const Dag& dag, Span<Hop> path, const Placement& placement) {
  Derived part = placement;
  for (auto hop = path.begin(); hop != path.end() && part.placement; ++hop)
    part = part_of(dag, dag.ops[hop->op], hop->operand, *part.placement);
  return part;
}

}  // namespace restride::graph
