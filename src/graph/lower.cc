// From the caller's values to numbered operations.
#include "graph/dag.h"
#include "graph/simplify.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

using NodePointer = std::shared_ptr<const Node>;

OpKind kind_of(const Node& node, const Leaf* leaf) {
  switch (node.kind) {
    case NodeKind::constant: return OpKind::fill;
    case NodeKind::reshape: return OpKind::reshape;
    case NodeKind::transpose: return OpKind::transpose;
    case NodeKind::remap: return OpKind::remap;
    case NodeKind::concat: return OpKind::concat;
    case NodeKind::cast: return OpKind::cast;
    case NodeKind::input: break;
  }
  if (leaf == nullptr) return OpKind::constant;
  return leaf->role == Leaf::Role::input ? OpKind::input : OpKind::embed;
}

class Lowering {
 public:
  Lowering(const Graph::Impl& graph, bool simplify) : graph_(graph), simplify_(simplify) {
    ids_.reserve(2 * (graph.leaves.size() + graph.kernels.size()));
  }

  Dag run() {
    for (const External& input : graph_.inputs) dag_.inputs.push_back(lower(input.value, input.label));
    for (const AddedKernel& kernel : graph_.kernels) {
      user_ = &kernel.label;
      if (!ids_.contains(&kernel)) visit({nullptr, nullptr, &kernel});
    }
    for (const External& output : graph_.outputs) dag_.outputs.push_back(lower(output.value, output.label));
    if (simplify_) share_concats(dag_);
    dag_.finish(graph_);
    return std::move(dag_);
  }

 private:
  static constexpr int kOnPath = -1;

  // A value, or a kernel with all its outputs.
  struct Visit {
    const NodePointer* node;
    const Leaf* leaf;
    const AddedKernel* kernel;
    size_t next = 0;

    const void* key() const { return kernel != nullptr ? static_cast<const void*>(kernel) : node->get(); }
  };

  int lower(const Value& value, const Label& user) {
    user_ = &user;
    if (!ids_.contains(value.node().get())) visit(visit_for(value.node()));
    return ids_.at(value.node().get());
  }

  Visit visit_for(const NodePointer& node) const {
    if (node->kind != NodeKind::input) return {&node, nullptr, nullptr};
    const Leaf* leaf = graph_.leaf_of(node.get());
    if (leaf == nullptr && !as_input(*node).is_bound) {
      fail("graph", "'", user_->name, "' depends on a value, ", as_input(*node).desc.to_string(),
           ", that does not belong to this graph");
    }
    if (const InputNode& input = as_input(*node); input.device.is_cuda()) {
      fail("graph", "'", user_->name, "' reads ", input.desc.to_string(), " on ", input.device.name(),
           ", but graphs run on the CPU");
    }
    const bool is_computed = leaf != nullptr && leaf->role == Leaf::Role::computed;
    return {&node, leaf, is_computed ? &graph_.kernels[leaf->index] : nullptr};
  }

  // Null past the last.
  const NodePointer* dependency(const Visit& visit, size_t i) const {
    if (visit.kernel != nullptr)
      return i < visit.kernel->spec.inputs.size() ? &visit.kernel->spec.inputs[i].value.node() : nullptr;
    if (visit.leaf == nullptr || visit.leaf->role == Leaf::Role::input)
      return i < (*visit.node)->operands().size() ? &(*visit.node)->operands()[i] : nullptr;
    if (visit.leaf->role == Leaf::Role::embed) {
      const std::vector<EmbedPart>& parts = graph_.embeds[visit.leaf->index].parts;
      return i < parts.size() ? &parts[i].value.node() : nullptr;
    }
    const std::optional<Value>& definition = graph_.definitions[visit.leaf->index];
    if (!definition) fail("graph", "'", label_of(visit)->name, "' is declared but never defined");
    return i == 0 ? &definition->node() : nullptr;
  }

  void visit(const Visit& first) {
    enter(first);
    while (!path_.empty()) {
      if (const NodePointer* node = dependency(path_.back(), path_.back().next++)) {
        const auto known = ids_.find(node->get());
        if (known == ids_.end() || known->second == kOnPath) enter(visit_for(*node));
      } else {
        ids_[path_.back().key()] = add(path_.back());
        path_.pop_back();
      }
    }
  }

  void enter(const Visit& visit) {
    if (!ids_.emplace(visit.key(), kOnPath).second) fail_on_cycle(visit);
    path_.push_back(visit);
  }

  const Label* label_of(const Visit& visit) const {
    return visit.kernel != nullptr ? &visit.kernel->label : graph_.label_of(visit.node->get());
  }

  [[noreturn]] void fail_on_cycle(const Visit& again) const {
    constexpr int kShown = 8;
    std::string names;
    int count = 0;
    for (auto visit = std::ranges::find(path_, again.key(), &Visit::key); visit != path_.end(); ++visit) {
      const Label* label = label_of(*visit);
      if (label != nullptr && count++ < kShown)
        names += text(count == 1 ? "'" : ", which needs '", label->name, "'");
    }
    fail("graph", "there is a cycle: ", names, count > kShown ? text(" and ", count - kShown, " more") : "",
         ", which needs the first");
  }

  int add(const Visit& visit) {
    SmallVector<int, 2> operands;
    while (const NodePointer* node = dependency(visit, operands.size()))
      operands.push_back(ids_.at(node->get()));
    if (visit.kernel != nullptr) return add_kernel(*visit.kernel, operands);
    if (visit.leaf != nullptr && visit.leaf->role == Leaf::Role::declared) return operands.front();

    Op op{kind_of(**visit.node, visit.leaf), Value(*visit.node), operands, visit.leaf};
    op.label = label_of(visit);
    if (op.kind == OpKind::embed) op.embed = &graph_.embeds[visit.leaf->index];
    if (!op.is_source() && op.kind != OpKind::reshape)
      dag_.unplanned_bytes = checked_add("graph", dag_.unplanned_bytes, op.bytes());
    if (simplify_) return simplifier_.add(std::move(op));
    dag_.ops.push_back(std::move(op));
    return static_cast<int>(dag_.ops.size() - 1);
  }

  int add_kernel(const AddedKernel& kernel, Span<int> inputs) {
    KernelOps added{static_cast<int>(&kernel - graph_.kernels.data()), {inputs.begin(), inputs.end()}, {}};
    for (const Value& result : kernel.results) {
      const Node* node = result.node().get();
      added.outputs.push_back(ids_[node] = static_cast<int>(dag_.ops.size()));
      dag_.ops.push_back(
          {OpKind::computed, result, {}, graph_.leaf_of(node), nullptr, graph_.label_of(node)});
    }
    dag_.kernels.push_back(std::move(added));
    return 0;
  }

  const Graph::Impl& graph_;
  const bool simplify_;
  Dag dag_;
  Simplifier simplifier_{dag_};
  std::unordered_map<const void*, int> ids_;
  std::vector<Visit> path_;  // explicit, since a graph can be deeper than the stack
  const Label* user_ = nullptr;
};

}  // namespace

Dag lower(const Graph::Impl& graph, bool simplify) { return Lowering(graph, simplify).run(); }

}  // namespace restride::graph
