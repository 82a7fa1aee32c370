// Each kind of node has one rule, so the operations need none of their own.
#include "restride/gradient.h"

#include "gradient/patches.h"
#include "ops/axis_map.h"
#include "ops/chain.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

constexpr const char* kName = "gradient";

/// For each element that a run reads, the sum over the places that it writes.
Value sum_over_copies(const Value& gradient, int axis, const AxisRun& run, Adder& adder) {
  if (run.copies == 1) return window_along(kName, gradient, axis, run.to, run.to_step, run.count);
  // The shorter of the two loops is spelled out, and becomes the outer axis.
  const bool by_copy = run.copies < run.count;
  const int64_t outer = by_copy ? run.copies : run.count, inner = by_copy ? run.count : run.copies;
  Remap remap(kName, gradient);
  remap.begin_axis(axis, outer * inner);
  for (int64_t i = 0; i < outer; ++i) {
    remap.add({.from = run.to + i * (by_copy ? run.copy_step : run.to_step),
               .step = by_copy ? run.to_step : run.copy_step,
               .count = inner,
               .to = i * inner});
  }
  Dims shape = gradient.shape();
  shape[axis] = inner;
  shape.insert(axis, outer);
  return adder.sum(reshape(remap.finish(), shape), by_copy ? axis : axis + 1);
}

/// Moves one axis of a patch from the places that a run writes to those that it reads.
Patch undo_run(Patch patch, int axis, AxisRun run, Adder& adder) {
  patch.value = sum_over_copies(patch.value, axis, run, adder);
  if (run.step < 0) patch.value = flip(patch.value, {axis});
  patch.offsets[axis] = std::min(run.from, run.from + (run.count - 1) * run.step);
  patch.steps[axis] = run.count > 1 ? std::abs(run.step) : 1;
  return patch;
}

/// Nothing if the node holds only constants. A window stays a patch, so that its siblings can join it.
std::optional<Patch> undo_remap(const Node& node, const Value& gradient, Adder& adder) {
  std::optional<Patch> result = whole_patch(gradient);
  for_each_axis_map(node, [&](const AxisMap& map) {
    if (!result) return;
    if (map.runs.size() == 1 && map.runs[0].from >= 0) {
      result = undo_run(*result, map.axis, map.runs[0], adder);
      return;
    }
    std::vector<Patch> parts;
    for (const AxisRun& run : map.runs) {
      if (run.from >= 0) parts.push_back(undo_run(whole_patch(result->value), map.axis, run, adder));
    }
    if (parts.empty()) return result.reset();
    Dims shape = result->value.shape();
    shape[map.axis] = node.operand->shape[map.axis];
    result->value = assemble(shape, std::move(parts), adder);
  });
  return result;
}

Patch undo_transpose(const Node& node, const Patch& patch) {
  Dims axes(node.params.size());
  Patch result = patch;
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[node.params[i]] = static_cast<int64_t>(i);
    result.offsets[node.params[i]] = patch.offsets[i];
    result.steps[node.params[i]] = patch.steps[i];
  }
  result.value = transpose(patch.value, axes);
  return result;
}

class Sweep {
 public:
  Sweep(Span<Value> inputs, Span<Value> results, Adder& adder)
      : chain_(results), adder_(adder), is_wanted_(chain_.nodes().size()), patches_(chain_.nodes().size()) {
    for (const Value& input : inputs) {
      if (const int at = chain_.position(input.node().get()); at >= 0) is_wanted_[at] = true;
    }
    for (size_t at = 0; at < is_wanted_.size(); ++at) {
      for (const auto& operand : chain_.nodes()[at]->operands()) {
        if (is_wanted_[chain_.position(operand.get())]) is_wanted_[at] = true;
      }
    }
  }

  void add(const Node& node, Patch patch) {
    const int at = chain_.position(&node);
    if (is_wanted_[at] && patch.value.size() > 0) patches_[at].push_back(std::move(patch));
  }

  void run() {
    for (size_t at = patches_.size(); at-- > 0;) {
      const Node& node = *chain_.nodes()[at];
      if (node.kind != NodeKind::input && !patches_[at].empty()) undo(node, std::move(patches_[at]));
    }
  }

  std::optional<Value> gradient_of(const Node& input) const {
    const int at = chain_.position(&input);
    if (at < 0) return std::nullopt;
    if (patches_[at].empty()) return full(input.dtype, input.shape, {});
    return assemble(input.shape, patches_[at], adder_);
  }

 private:
  void undo(const Node& node, std::vector<Patch> patches) {
    if (node.kind == NodeKind::transpose) {
      for (const Patch& patch : patches) add(*node.operand, undo_transpose(node, patch));
      return;
    }
    const Value gradient = assemble(node.shape, std::move(patches), adder_);
    if (node.kind == NodeKind::concat) {
      const int axis = static_cast<int>(node.params[0]);
      int64_t offset = 0;
      for (const auto& part : node.joined) {
        add(*part, whole_patch(window_along(kName, gradient, axis, offset, 1, part->shape[axis])));
        offset += part->shape[axis];
      }
    } else if (node.kind == NodeKind::remap) {
      if (auto patch = undo_remap(node, gradient, adder_)) add(*node.operand, *std::move(patch));
    } else {
      add(*node.operand, whole_patch(astype(reshape(gradient, node.operand->shape), node.operand->dtype)));
    }
  }

  Chain chain_;
  Adder& adder_;
  /// For each node: whether it depends on one of the inputs, and the terms of its gradient.
  std::vector<bool> is_wanted_;
  std::vector<std::vector<Patch>> patches_;
};

}  // namespace

std::vector<std::optional<Value>> pull_back(Span<Value> inputs, Span<Value> results, Span<Value> gradients,
                                            Adder& adder) {
  if (gradients.size() != results.size())
    fail(kName, "got ", gradients.size(), " gradients for ", results.size(), " results");
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].node()->kind != NodeKind::input) fail(kName, "input ", i, " is the result of an operation");
  }
  Sweep sweep(inputs, results, adder);
  for (size_t i = 0; i < results.size(); ++i) {
    if (gradients[i].shape() != results[i].shape() || gradients[i].dtype() != results[i].dtype()) {
      fail(kName, "result ", i, " is ", results[i].dtype(), " ", results[i].shape(), ", but its gradient is ",
           gradients[i].dtype(), " ", gradients[i].shape());
    }
    sweep.add(*results[i].node(), whole_patch(gradients[i]));
  }
  sweep.run();
  std::vector<std::optional<Value>> found;
  found.reserve(inputs.size());
  for (const Value& input : inputs) found.push_back(sweep.gradient_of(*input.node()));
  return found;
}

}  // namespace restride
