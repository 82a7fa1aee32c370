#include "graph/dag/dag.h"

#include <ranges>

#include "ops/axis_map.h"

namespace restride::graph {
namespace {

Window window_at_origin(const Dims& sizes) { return {Box::whole(sizes), Dims(sizes.size(), 1)}; }

// A run that lays the whole axis down without gaps. The one element of a broadcast is not worth an alias.
bool holds_axis(const AxisRun& run, int64_t extent) {
  return run.from >= 0 && run.count == extent && std::abs(run.step) == 1 && run.to_step == 1 &&
         (extent > 1 || run.copies == 1);
}

// Each operation with the number of its operands that have been visited.
using Path = std::vector<std::pair<int, size_t>>;

void append_in_order(Dag& dag, int last, Path& path) {
  if (dag.ops[last].users++ == 0) path.emplace_back(last, 0);
  while (!path.empty()) {
    Op& op = dag.ops[path.back().first];
    if (path.back().second == op.operands.size()) {
      op.position = static_cast<int>(dag.order.size());
      dag.order.push_back(path.back().first);
      path.pop_back();
    } else if (const int operand = op.operands[path.back().second++]; dag.ops[operand].users++ == 0) {
      path.emplace_back(operand, 0);
    }
  }
}

}  // namespace

void Dag::finish(const Graph::Impl& graph) {
  order.reserve(ops.size());
  Path path;
  const auto use = [&](int id, const Label& user) {
    append_in_order(*this, id, path);
    if (ops[id].origin == nullptr) ops[id].origin = &user;
  };
  for (size_t i = 0; i < inputs.size(); ++i) use(inputs[i], graph.inputs[i].label);
  for (const KernelOps& kernel : kernels) {
    for (const int id : kernel.inputs) use(id, graph.kernels[kernel.number].label);
    for (const int id : kernel.outputs) use(id, graph.kernels[kernel.number].label);
  }
  for (size_t i = 0; i < outputs.size(); ++i) use(outputs[i], graph.outputs[i].label);

  for (const int id : order) {
    Op& op = ops[id];
    op.is_constant = op.kind != OpKind::input && op.kind != OpKind::computed &&
                     std::ranges::all_of(op.operands, [&](int operand) { return ops[operand].is_constant; });
    if (op.kind != OpKind::concat) continue;
    op.starts.reserve(op.operands.size() + 1);
    op.starts.push_back(0);
    for (const int operand : op.operands) op.starts.push_back(op.starts.back() + ops[operand].shape[op.axis]);
  }
  // An operation that is several nodes has its label on the last.
  for (const int id : order | std::views::reverse) {
    const Op& op = ops[id];
    for (const int operand : op.operands) {
      if (ops[operand].origin == nullptr) ops[operand].origin = op.origin;
    }
  }
}

std::optional<Window> Dag::selection(const Op& op) const {
  if (op.kind != OpKind::remap) return std::nullopt;
  std::optional<Window> window = window_at_origin(op.shape);
  for_each_axis_map(op.node(), [&](const AxisMap& map) {
    if (map.runs.size() != 1 || map.runs[0].from < 0 || (map.runs[0].count > 1 && map.runs[0].copies > 1))
      window.reset();
    if (!window) return;
    window->offsets[map.axis] = map.runs[0].from;
    window->steps[map.axis] = map.runs[0].copies > 1 ? 0 : map.runs[0].step;
  });
  return window;
}

std::optional<Window> Dag::slot(const Op& op, int operand) const {
  const Dims& shape = ops[op.operands[operand]].shape;
  std::optional<Window> window = window_at_origin(shape);
  if (op.kind == OpKind::concat) {
    window->offsets[op.axis] = op.starts[operand];
  } else if (op.kind == OpKind::embed) {
    window->offsets = op.embed->parts[operand].offsets;
  } else if (op.kind == OpKind::remap) {
    for_each_axis_map(op.node(), [&](const AxisMap& map) {
      const AxisRun* run = std::ranges::find_if(
          map.runs, [&](const AxisRun& each) { return holds_axis(each, shape[map.axis]); });
      if (run == map.runs.end()) window.reset();
      if (!window) return;
      window->offsets[map.axis] = run->step > 0 ? run->to : run->to + run->count - 1;
      window->steps[map.axis] = run->step;
    });
  } else {
    window.reset();
  }
  return window;
}

bool Dag::has_constant_border(const Op& op) const {
  if (op.kind != OpKind::remap) return op.kind == OpKind::embed;
  bool is_constant = !op.node().constants.empty();
  for_each_axis_map(op.node(), [&](const AxisMap& map) {
    if (std::ranges::count_if(map.runs, [](const AxisRun& run) { return run.from >= 0; }) > 1)
      is_constant = false;
  });
  return is_constant;
}

Value Dag::apply(const Op& op, Span<Value> operands) const {
  if (op.kind == OpKind::fill) return op.value;
  if (op.kind == OpKind::concat) return concatenate(operands, op.axis);
  if (op.kind == OpKind::embed) return apply_embed(op, Box::whole(op.shape), operands);
  const Node& node = op.node();
  auto copy = std::make_shared<Node>(node.kind, node.operation, node.dtype, node.shape);
  copy->operand = operands.front().node();
  copy->constants = node.constants;
  copy->params = node.params;
  return Value(std::move(copy));
}

Value Dag::apply_embed(const Op& op, const Box& region, Span<Value> operands) const {
  std::vector<Box> boxes;
  for (size_t i = 0; i < operands.size(); ++i)
    boxes.push_back({op.embed->parts[i].offsets, operands[i].shape()});
  return mosaic(region, boxes, operands, op.dtype, op.embed->border.value_or(Scalar()));
}

}  // namespace restride::graph
