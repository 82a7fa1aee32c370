// The tensors that a draft starts with.
#include "graph/draft.h"

namespace restride::graph {
namespace {

// Each copy compiles the whole chain behind it. Past these limits a value that many chains share gets a
// tensor, which keeps planning linear. That tensor is usually a view or a part, and then costs nothing.
constexpr int kMaxChainDepth = 64;
constexpr size_t kMaxSharedOperands = 1 << 14;

int add_fixed(Draft& draft, Role role, int op, const TensorDesc& desc, int64_t alignment,
              const Label* owner) {
  const Port& port = draft.ports.intern({desc.layout(), {Stride::any()}, alignment});
  return draft.forest.add({role, op, port, desc, owner});
}

int add_movable(Draft& draft, Role role, int op, const Port& port, const Label* owner) {
  const Op& value = draft.dag->ops[op];
  return draft.forest.add(
      {role, op, draft.ports.intern(port), *tightest(port, value.dtype, value.shape), owner});
}

void add_sources(Draft& draft) {
  const Dag& dag = *draft.dag;
  for (size_t i = 0; i < dag.inputs.size(); ++i) {
    const External& input = draft.graph->inputs[i];
    draft.inputs.push_back(
        add_fixed(draft, Role::input, dag.inputs[i], input.desc, input.alignment, &input.label));
  }
  for (const int id : dag.order) {
    if (dag.ops[id].kind != OpKind::constant) continue;
    const InputNode& constant = as_input(dag.ops[id].node());
    const uintptr_t address = reinterpret_cast<uintptr_t>(constant.data) | uintptr_t{1} << 30;
    add_fixed(draft, Role::constant, id, constant.desc, static_cast<int64_t>(address & -address),
              dag.ops[id].origin);
  }

  const bool has_fast = draft.options->fast_capacity > 0;
  for (const KernelOps& ops : dag.kernels) {
    const AddedKernel& kernel = draft.graph->kernels[ops.number];
    KernelTensors& tensors = draft.kernels.emplace_back();
    for (size_t i = 0; i < ops.outputs.size(); ++i) {
      const KernelOutput& output = kernel.spec.outputs[i];
      tensors.outputs.push_back(
          add_movable(draft, Role::computed, ops.outputs[i], output.port, &kernel.label));
      draft.forest[tensors.outputs.back()].prefers_fast = has_fast && output.prefers_fast;
    }
    if (const Scratch& scratch = kernel.spec.scratch; scratch.bytes != 0) {
      tensors.scratch = add_scratch(draft, scratch.bytes, scratch.alignment, &kernel.label);
      draft.forest[tensors.scratch].prefers_fast = has_fast && scratch.prefers_fast;
    }
  }
}

// Kernels that ask the same of one value share a tensor, and so share its copy.
int demand(Draft& draft, int op, const Port& port, const Label& kernel) {
  for (const int id : draft.forest.candidates_on(op)) {
    const Tensor& tensor = draft.forest[id];
    if ((tensor.role == Role::demanded || tensor.role == Role::computed) && *tensor.port == port) return id;
  }
  return add_movable(draft, Role::demanded, op, port, &kernel);
}

void cut_long_chains(Draft& draft) {
  const Dag& dag = *draft.dag;
  std::vector<int> depth(dag.ops.size());
  for (const int id : dag.order) {
    if (!draft.forest.on_op(id).empty()) continue;
    const Op& op = dag.ops[id];
    for (const int operand : op.operands) depth[id] = std::max(depth[id], depth[operand] + 1);
    const bool is_deep = depth[id] > kMaxChainDepth && (op.users > 1 || op.operands.size() > 1);
    const bool is_wide =
        op.users > 1 && op.operands.size() > 1 && op.users * op.operands.size() > kMaxSharedOperands;
    if (!is_deep && !is_wide) continue;
    add_shared_tensor(draft, id);
    depth[id] = 0;
  }
}

}  // namespace

int add_shared_tensor(Draft& draft, int op, const std::optional<Layout>& layout) {
  const Op& value = draft.dag->ops[op];
  return add_movable(draft, Role::shared, op, Port::any(layout.value_or(value.value.layout())), value.origin);
}

int add_scratch(Draft& draft, int64_t bytes, int64_t alignment, const Label* owner) {
  return draft.forest.add(
      {Role::scratch, -1, draft.ports.intern({.alignment = alignment}), {u8, {bytes}}, owner});
}

void add_tensors(Draft& draft) {
  const Dag& dag = *draft.dag;
  reserve_table(draft.kernels, dag.kernels.size());
  add_sources(draft);
  for (size_t i = 0; i < dag.outputs.size(); ++i) {
    const External& output = draft.graph->outputs[i];
    draft.outputs.push_back(
        add_fixed(draft, Role::output, dag.outputs[i], output.desc, output.alignment, &output.label));
  }
  for (size_t position = 0; position < dag.kernels.size(); ++position) {
    const KernelOps& ops = dag.kernels[position];
    const AddedKernel& kernel = draft.graph->kernels[ops.number];
    for (size_t i = 0; i < ops.inputs.size(); ++i)
      draft.kernels[position].inputs.push_back(
          demand(draft, ops.inputs[i], kernel.spec.inputs[i].port, kernel.label));
  }
  draft.port_tensors = draft.forest.size();

  if (!draft.options->always_copy) return cut_long_chains(draft);
  for (const int id : dag.order) {
    if (draft.forest.on_op(id).empty()) add_shared_tensor(draft, id);
  }
}

}  // namespace restride::graph
