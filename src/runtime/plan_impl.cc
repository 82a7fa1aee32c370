#include "runtime/plan_impl.h"

#include "cpu/simd.h"
#include "fuse/compose.h"
#include "restride/buffer.h"
#include "restride/eager.h"
#include "runtime/aliasing.h"
#include "runtime/plan_cache.h"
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

Plan::Impl::Impl(const Chain& chain, Span<const Node*> parameters, Span<Value> values,
                 Span<TensorDesc> output_descs)
    : outputs(output_descs.begin(), output_descs.end()), results(values.begin(), values.end()) {
  if (outputs.empty()) {
    for (const Value& result : results) outputs.push_back(result.dense_desc());
  }
  if (outputs.size() != results.size())
    fail("copy", "got ", counted(outputs.size(), "output", "outputs"), " for ",
         counted(results.size(), "result", "results"));
  for (size_t i = 0; i < output_descs.size(); ++i) check_output(results[i], outputs[i], i);

  std::vector<bool> is_parameter(chain.nodes().size());
  inputs.reserve(parameters.size());
  for (const Node* node : parameters) {
    if (node->kind != NodeKind::input)
      fail("plan", "input ", inputs.size(), " is the result of ", node->operation, ", not an input");
    const int position = chain.position(node);
    if (position >= 0 && is_parameter[position]) fail("plan", "input ", inputs.size(), " is listed twice");
    if (position >= 0) is_parameter[position] = true;
    inputs.push_back(as_input(*node).desc);
    parameters_.push_back(position >= 0 ? node : nullptr);
  }
  std::vector<const Node*> captured_nodes;
  for (const Node* node : chain.nodes()) {
    footprint_ += sizeof(InputNode) + node->params.size() * sizeof(int64_t) + node->constants.size();
    if (node->kind != NodeKind::input || is_parameter[chain.position(node)]) continue;
    const InputNode& input = as_input(*node);
    if (!input.is_bound)
      fail("plan", "the results read ", input.desc.to_string(),
           ", which has no address and is not among the inputs");
    captured_nodes.push_back(node);
    captured.push_back(input.desc);
    captured_addresses_.push_back(input.data);
  }

  fuse::Program program = fuse::compose(chain, parameters, captured_nodes, results, outputs);
  const cpu::Kernels& kernels = cpu::current_kernels();
  for (fuse::Pass& pass : program.passes)
    footprint_ += passes.emplace_back(program, std::move(pass), kernels).table_bytes();
  keep_constants(program.constants);
  cuts = std::move(program.cuts);
  workspace_size = program.workspace_size;
  simd = kernels.name;
  footprint_ +=
      sizeof(Impl) + patterns_.size() * cpu::kLine + (inputs.size() + outputs.size()) * sizeof(TensorDesc);
}

void Plan::Impl::keep_constants(const std::vector<std::string>& elements) {
  const auto lines_for = [](const std::string& element) {
    return ceil_div(std::max(std::ssize(element), cpu::kPatternBytes), cpu::kLine);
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

void Plan::Impl::run(const void* const* input_addresses, void* const* output_addresses,
                     const RunOptions& options) const {
  const PlacedTensors written{outputs, output_addresses};
  bool overlaps = check_addresses({inputs, input_addresses}, written);
  if (!captured.empty())
    overlaps = check_addresses({captured, captured_addresses_.data()}, written) || overlaps;
  if (overlaps) {
    run_through_temporaries(input_addresses, output_addresses, options);
  } else if (workspace_size != 0 && options.workspace == nullptr) {
    const Buffer workspace(workspace_size);
    run_passes(input_addresses, output_addresses, {options.executor, workspace.data()});
  } else {
    run_passes(input_addresses, output_addresses, options);
  }
}

void Plan::Impl::run_passes(const void* const* input_addresses, void* const* output_addresses,
                            const RunOptions& options) const {
  const cpu::Memory memory{{input_addresses, captured_addresses_.data(), output_addresses, &options.workspace,
                            constant_addresses_.data()}};
  for (const cpu::Schedule& pass : passes) pass.run(memory, options.executor);
}

void Plan::Impl::run_through_temporaries(const void* const* input_addresses, void* const* output_addresses,
                                         const RunOptions& options) const {
  std::vector<Buffer> buffers;
  std::vector<View> temporaries;
  std::vector<View> targets;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorDesc dense(outputs[i].dtype(), outputs[i].shape(), outputs[i].layout());
    temporaries.emplace_back(static_cast<void*>(buffers.emplace_back(dense.byte_size()).data()), dense);
    targets.emplace_back(output_addresses[i], outputs[i]);
  }

  const Chain chain(results);
  SmallVector<const void*, 16> address_at(chain.nodes().size());
  for (const Node* node : chain.nodes()) {
    if (node->kind == NodeKind::input) address_at[chain.position(node)] = as_input(*node).data;
  }
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i] != nullptr) address_at[chain.position(parameters_[i])] = input_addresses[i];
  }
  SmallVector<const void*, 16> addresses;
  for (const Node* node : chain.nodes()) {
    if (node->kind == NodeKind::input) addresses.push_back(address_at[chain.position(node)]);
  }

  run_cached(chain, results, addresses, temporaries, options.executor);
  copy(std::vector<Value>(temporaries.begin(), temporaries.end()), targets, options.executor);
}

}  // namespace restride
