#include "graph/alias/forest.h"

namespace restride::graph {

Placement retyped(const Placement& placement, DType dtype) {
  const TensorDesc& desc = placement.desc;
  return {with_strides(dtype, desc.shape(), desc.layout(), desc.strides()), placement.offset};
}

Forest::Forest(const Dag& dag) : dag_(&dag) {
  reserve_table(tensors_, dag.order.size() + dag.kernels.size() + dag.outputs.size());
  reserve_table(on_op_, dag.ops.size());
  on_op_.resize(dag.ops.size());
}

int Forest::add(Tensor tensor) {
  tensor.root = size();
  if (tensor.op >= 0) on_op_[tensor.op].push_back(tensor.root);
  tensors_.push_back(std::move(tensor));
  return size() - 1;
}

void Forest::remove_last() {
  on_op_[tensors_.back().op].pop_back();
  tensors_.pop_back();
}

Derived Forest::derive(const Tensor& child, const Placement& parent) const {
  if (child.link == Link::view) return view_of(*dag_, child.op, tensors_[child.parent].op, parent);
  if (child.link == Link::overlay) return retyped(parent, child.placement.desc.dtype());
  return part_along(*dag_, child.path, parent);
}

Relocation Forest::relocate(int top, const Placement& placement, int new_root, bool may_evict) const {
  Relocation result;
  const auto place = [&](int id, Derived derived) {
    const Tensor& tensor = tensors_[id];
    std::optional<CopyReason> reason =
        derived.placement ? objection(*tensor.port, *derived.placement) : derived.reason;
    // The port of an input, an output or a constant says how aligned its address is.
    const Tensor& root = tensors_[new_root];
    if (!reason && !root.is_in_arena() && tensor.port->alignment > root.port->alignment)
      reason = CopyReason::alignment;
    if (!reason) {
      result.placements.emplace_back(id, std::move(*derived.placement));
      return;
    }
    result.is_possible = may_evict && id != top && tensor.link == Link::view && tensor.children.empty();
    if (!result.refusal || !result.is_possible) {
      const Dims strides = derived.placement ? derived.placement->desc.physical_strides() : Dims();
      result.refusal = {*reason, id, {strides.begin(), strides.end()}};
    }
    result.evicted.push_back(id);
    result.evicted_bytes += tensor.bytes();
  };

  place(top, placement);
  for (size_t i = 0; i < result.placements.size(); ++i) {
    for (const int child : tensors_[result.placements[i].first].children) {
      place(child, derive(tensors_[child], result.placements[i].second));
      if (!result.is_possible) return result;
    }
  }
  return result;
}

void Forest::apply(Relocation relocation, int parent, Link link, std::vector<Hop> path) {
  const int top = relocation.placements.front().first;
  if (parent >= 0) {
    tensors_[top].parent = parent;
    tensors_[top].link = link;
    tensors_[top].path = std::move(path);
    tensors_[parent].children.push_back(top);
  }
  for (const int id : relocation.evicted) {
    Tensor& view = tensors_[id];
    view.placement = {*tightest(*view.port, view.placement.desc.dtype(), view.placement.desc.shape())};
    view.root = id;
    view.parent = -1;
    view.link = Link::none;
  }
  const int root = parent >= 0 ? tensors_[parent].root : top;
  for (auto& [id, placement] : relocation.placements) {
    tensors_[id].placement = std::move(placement);
    tensors_[id].root = root;
    if (relocation.evicted.empty()) continue;
    Ids& children = tensors_[id].children;
    const auto is_evicted = [&](int child) { return tensors_[child].parent < 0; };
    children.resize(std::remove_if(children.begin(), children.end(), is_evicted) - children.begin());
  }
}

SmallVector<int, 16> Forest::members(int root) const {
  SmallVector<int, 16> found{root};
  for (size_t i = 0; i < found.size(); ++i) found.append(tensors_[found[i]].children);
  return found;
}

}  // namespace restride::graph
