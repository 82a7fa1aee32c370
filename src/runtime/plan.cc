// Making a plan. run.cc runs it.
#include "restride/plan.h"

#include "cpu/simd.h"
#include "fuse/compose.h"
#include "runtime/aliasing.h"
#include "runtime/plan_impl.h"
#include "tensor/shape.h"

namespace restride {
namespace {

void check_output(const Value& result, const TensorDesc& output, size_t index) {
  if (output.shape() != result.shape())
    fail("copy", "output ", index, " has shape ", output.shape(), ", but the result has ", result.shape());
  if (output.dtype() != result.dtype()) {
    fail(ErrorKind::type, "copy", "output ", index, " has type ", output.dtype(), ", but the result has ",
         result.dtype());
  }
  check_writable(output, index);
}

}  // namespace

void check_output_count(size_t outputs, size_t results) {
  if (outputs != results)
    fail("copy", "got ", counted(outputs, "output", "outputs"), " for ",
         counted(results, "result", "results"));
}

Plan::Impl::Impl(const Chain& chain, Span<const Node*> parameters, Span<Value> values,
                 Span<TensorDesc> output_descs, std::optional<Device> where)
    : outputs(output_descs.begin(), output_descs.end()), results(values.begin(), values.end()) {
  if (outputs.empty()) {
    for (const Value& result : results) outputs.push_back(result.dense_desc());
  }
  check_output_count(outputs.size(), results.size());
  for (size_t i = 0; i < output_descs.size(); ++i) check_output(results[i], outputs[i], i);

  const SmallVector<const Node*, 4> captured_nodes = place_inputs(chain, parameters);
  device = where.value_or(captured_nodes.empty() ? Device() : as_input(*captured_nodes.front()).device);
  for (const Node* node : captured_nodes) capture(as_input(*node));

  fuse::Program program = fuse::compose(chain, parameters, captured_nodes, results, outputs);
  if (device.is_cuda()) {
    footprint_ += on_gpu.emplace(program, device).table_bytes();
  } else {
    schedule_on_cpu(program);
  }
  cuts = std::move(program.cuts);
  workspace_size = program.workspace_size;
  for (const Node* node : chain.nodes())
    footprint_ += sizeof(InputNode) + node->params.size() * sizeof(int64_t) + node->constants.size();
  footprint_ +=
      sizeof(Impl) + patterns_.size() * cpu::kLine + (inputs.size() + outputs.size()) * sizeof(TensorDesc);
}

SmallVector<const Node*, 4> Plan::Impl::place_inputs(const Chain& chain, Span<const Node*> parameters) {
  SmallVector<int, 32> parameter_at(chain.nodes().size(), -1);
  inputs.reserve(parameters.size());
  input_ranges_.reserve(parameters.size());
  for (const Node* node : parameters) {
    const int index = static_cast<int>(inputs.size());
    if (node->kind != NodeKind::input)
      fail("plan", "input ", index, " is the result of ", node->operation, ", not an input");
    const int position = chain.position(node);
    if (position >= 0 && std::exchange(parameter_at[position], index) >= 0)
      fail("plan", "input ", index, " is listed twice");
    input_ranges_.push_back(inputs.emplace_back(as_input(*node).desc).byte_range());
  }

  SmallVector<const Node*, 4> unlisted;
  for (const Node* node : chain.inputs()) {
    if (const int index = parameter_at[chain.position(node)]; index >= 0) {
      input_places.push_back({fuse::Space::input, index});
    } else {
      input_places.push_back({fuse::Space::captured, static_cast<int>(unlisted.size())});
      unlisted.push_back(node);
    }
  }
  return unlisted;
}

void Plan::Impl::capture(const InputNode& input) {
  if (!input.is_bound) {
    fail("plan", "the results read ", input.desc.to_string(),
         ", which has no address and is not among the inputs");
  }
  if (input.device != device) {
    fail("plan", "the results read ", input.desc.to_string(), " on ", input.device.name(),
         ", but the plan is for ", device.name());
  }
  captured.push_back(input.desc);
  captured_addresses.push_back(input.data);
}

void Plan::Impl::schedule_on_cpu(fuse::Program& program) {
  const cpu::Kernels& kernels = cpu::current_kernels();
  for (fuse::Pass& pass : program.passes)
    footprint_ += passes.emplace_back(program, std::move(pass), kernels).table_bytes();
  keep_constants(program.constants);
  simd = kernels.name;
}

void Plan::Impl::keep_constants(const std::vector<std::string>& elements) {
  const auto lines_for = [](const std::string& element) {
    return ceil_div(std::max(std::ssize(element), fuse::kPatternBytes), cpu::kLine);
  };
  size_t lines = 0;
  for (const std::string& element : elements) lines += lines_for(element);
  patterns_.resize(lines);

  auto* pattern = reinterpret_cast<char*>(patterns_.data());
  for (const std::string& element : elements) {
    const size_t size = lines_for(element) * cpu::kLine;
    std::ranges::copy(element, pattern);
    for (size_t filled = element.size(); filled < size; filled *= 2)
      std::copy_n(pattern, std::min(filled, size - filled), pattern + filled);
    constant_addresses_.push_back(pattern);
    pattern += size;
  }
}

Plan::Plan(Span<Value> inputs, Span<Value> results, Span<TensorDesc> outputs, std::optional<Device> device) {
  SmallVector<const Node*, 16> parameters;
  for (const Value& input : inputs) parameters.push_back(input.node().get());
  impl_ = std::make_shared<Impl>(Chain(results), parameters, results, outputs, device);
}

const std::vector<TensorDesc>& Plan::inputs() const { return impl_->inputs; }
const std::vector<TensorDesc>& Plan::outputs() const { return impl_->outputs; }
Device Plan::device() const { return impl_->device; }
int Plan::passes() const {
  return static_cast<int>(impl_->on_gpu ? impl_->on_gpu->passes().size() : impl_->passes.size());
}
int64_t Plan::workspace_size() const { return impl_->workspace_size; }

}  // namespace restride
