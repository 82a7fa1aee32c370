// From the caller's values to numbered operations.
#include "graph/dag/dag.h"
#include "graph/dag/simplify.h"
#include "graph/limits.h"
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
  Lowering(const Graph::Impl& graph, bool simplify)
      : graph_(graph), simplify_(simplify), kernel_ids_(graph.kernels.size(), kUnseen) {
    // Moves are not counted until they are met. Room that stays unused costs nothing.
    constexpr size_t kOpsPerLeaf = 4;
    reserve_table(dag_.ops, kOpsPerLeaf * graph.leaves.size());
    reserve_table(dag_.kernels, graph.kernels.size());
  }

  Dag run() {
    for (const External& input : graph_.inputs) dag_.inputs.push_back(lower(input.value, input.label));
    for (const AddedKernel& kernel : graph_.kernels) {
      user_ = &kernel.label;
      lower({nullptr, nullptr, &kernel});
    }
    for (const External& output : graph_.outputs) dag_.outputs.push_back(lower(output.value, output.label));
    if (simplify_) {
      share_concats(dag_);
      reshape_before_concats(dag_);
    }
    dag_.finish(graph_);
    return std::move(dag_);
  }

 private:
  static constexpr int kOnPath = -1;
  static constexpr int kUnseen = -2;

  // A value, or a kernel with all its outputs.
  struct Visit {
    const NodePointer* node;
    const Leaf* leaf;
    const AddedKernel* kernel;
    Ids operands = {};  // those that are done

    const void* key() const { return kernel != nullptr ? static_cast<const void*>(kernel) : node->get(); }
    /// From the number of a kernel's first output to that of the one that was asked for.
    int port() const { return leaf != nullptr ? leaf->port : 0; }
  };

  int lower(const Value& value, const Label& user) {
    user_ = &user;
    return lower(visit_for(value.node()));
  }

  int lower(Visit first) {
    std::optional<int> done = enter(std::move(first));
    while (!path_.empty()) {
      Visit& visit = path_.back();
      if (done) visit.operands.push_back(*done);
      if (const NodePointer* node = dependency(visit, visit.operands.size())) {
        done = enter(visit_for(*node));
      } else {
        const int id = add(visit);
        id_of(visit) = id;
        done = id + visit.port();
        path_.pop_back();
      }
    }
    return *done;
  }

  // Returns the operation if it has one already.
  std::optional<int> enter(Visit visit) {
    int& id = id_of(visit);
    if (id >= 0) return id + visit.port();
    if (id == kOnPath) fail_on_cycle(visit);
    id = kOnPath;
    check_node_count("plan", ++node_count_);
    path_.push_back(std::move(visit));
    return std::nullopt;
  }

  int& id_of(const Visit& visit) {
    if (visit.kernel != nullptr) return kernel_ids_[visit.kernel - graph_.kernels.data()];
    int* id = ids_.find(visit.node->get());
    return id != nullptr ? *id : ids_.add(visit.node->get(), kUnseen);
  }

  Visit visit_for(const NodePointer& node) const {
    const Leaf* leaf = graph_.leaf_of(node.get());
    if (leaf != nullptr)
      return {&node, leaf, leaf->role == Leaf::Role::computed ? &graph_.kernels[leaf->index] : nullptr};
    if (node->kind == NodeKind::input) check_constant(as_input(*node));
    return {&node, nullptr, nullptr};
  }

  void check_constant(const InputNode& input) const {
    if (!input.is_bound) {
      fail("graph", "'", user_->name, "' depends on a value, ", input.desc.to_string(),
           ", that does not belong to this graph");
    }
    if (input.device.is_cuda()) {
      fail("graph", "'", user_->name, "' reads ", input.desc.to_string(), " on ", input.device.name(),
           ", but graphs run on the CPU");
    }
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
    if (visit.kernel != nullptr) return add_kernel(*visit.kernel, visit.operands);
    if (visit.leaf != nullptr && visit.leaf->role == Leaf::Role::declared) return visit.operands.front();

    Op op(kind_of(**visit.node, visit.leaf), Value(*visit.node), visit.operands, label_of(visit));
    if (op.kind == OpKind::embed) op.embed = &graph_.embeds[visit.leaf->index];
    if (!op.is_source() && op.kind != OpKind::reshape)
      dag_.unplanned_bytes = checked_add("graph", dag_.unplanned_bytes, op.bytes);
    if (simplify_) return simplifier_.add(std::move(op));
    dag_.ops.push_back(std::move(op));
    return static_cast<int>(dag_.ops.size() - 1);
  }

  // Returns its first output.
  int add_kernel(const AddedKernel& kernel, const Ids& inputs) {
    const int first = static_cast<int>(dag_.ops.size());
    KernelOps added{static_cast<int>(&kernel - graph_.kernels.data()), inputs, {}};
    for (int port = 0; port < std::ssize(kernel.spec.outputs); ++port) {
      const Value& result = graph_.leaves[kernel.first_leaf + port].value;
      dag_.ops.emplace_back(OpKind::computed, result, Span<int>(), graph_.label_of(result.node().get()));
      added.outputs.push_back(first + port);
    }
    dag_.kernels.push_back(std::move(added));
    return first;
  }

  const Graph::Impl& graph_;
  const bool simplify_;
  Dag dag_;
  Simplifier simplifier_{dag_};
  NodeMap<int> ids_;
  std::vector<int> kernel_ids_;
  size_t node_count_ = 0;
  std::vector<Visit> path_;  // explicit, since a graph can be deeper than the stack
  const Label* user_ = nullptr;
};

}  // namespace

Dag lower(const Graph::Impl& graph, bool simplify) { return Lowering(graph, simplify).run(); }

}  // namespace restride::graph
