#include "runtime/plan_impl.h"

#include "cpu/simd.h"
#include "fuse/compose.h"
#include "restride/buffer.h"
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
                 Span<TensorDesc> output_descs, std::optional<Device> where)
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
    if (!where) where = input.device;
    if (input.device != *where) {
      fail("plan", "the results read ", input.desc.to_string(), " on ", input.device.name(),
           ", but the plan is for ", where->name());
    }
    captured_nodes.push_back(node);
    captured.push_back(input.desc);
    captured_addresses_.push_back(input.data);
  }

  fuse::Program program = fuse::compose(chain, parameters, captured_nodes, results, outputs);
  device = where.value_or(Device());
  if (device.is_cuda()) {
    footprint_ += on_gpu.emplace(program, device).table_bytes();
  } else {
    schedule_on_cpu(program);
  }
  cuts = std::move(program.cuts);
  workspace_size = program.workspace_size;
  footprint_ +=
      sizeof(Impl) + patterns_.size() * cpu::kLine + (inputs.size() + outputs.size()) * sizeof(TensorDesc);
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

template <class Use>
void Plan::Impl::with_scratch(int64_t size, CudaStream stream, Use use) const {
  if (on_gpu) return use(cuda::Scratch(*on_gpu, size, stream).data());
  use(Buffer(size).data());
}

void Plan::Impl::run(const void* const* input_addresses, void* const* output_addresses,
                     const RunOptions& options) const {
  if (check_addresses({inputs, input_addresses}, {outputs, output_addresses},
                      {captured, captured_addresses_.data()})) {
    run_through_temporaries(input_addresses, output_addresses, options);
  } else if (workspace_size != 0 && options.workspace == nullptr) {
    with_scratch(workspace_size, options.stream, [&](std::byte* workspace) {
      run_passes(input_addresses, output_addresses, {options.executor, workspace, options.stream});
    });
  } else {
    run_passes(input_addresses, output_addresses, options);
  }
}

void Plan::Impl::run_passes(const void* const* input_addresses, void* const* output_addresses,
                            const RunOptions& options) const {
  const cpu::Memory memory{{input_addresses, captured_addresses_.data(), output_addresses, &options.workspace,
                            constant_addresses_.data()}};
  if (on_gpu) return on_gpu->run(std::span(memory.places).first<4>(), options.stream);
  for (const cpu::Schedule& pass : passes) pass.run(memory, options.executor);
}

void Plan::Impl::run_through_temporaries(const void* const* input_addresses, void* const* output_addresses,
                                         const RunOptions& options) const {
  Dims offsets = {0};
  std::vector<View> temporaries;
  std::vector<View> targets;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorDesc dense(outputs[i].dtype(), outputs[i].shape(), outputs[i].layout());
    offsets.push_back(checked_add("copy", offsets.back(), round_up(dense.byte_size(), cpu::kLine)));
    temporaries.emplace_back(nullptr, dense, device);
    targets.emplace_back(output_addresses[i], outputs[i], device);
  }

  const Chain chain(results);
  std::vector<std::optional<const void*>> address_at(chain.nodes().size());
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i] != nullptr) address_at[chain.position(parameters_[i])] = input_addresses[i];
  }
  SmallVector<const void*, 16> addresses;
  for (const Node* node : chain.nodes()) {
    if (node->kind != NodeKind::input) continue;
    const std::optional<const void*> given = address_at[chain.position(node)];
    addresses.push_back(given ? *given : as_input(*node).data);
  }

  const RunOptions without_workspace{options.executor, nullptr, options.stream};
  with_scratch(offsets.back(), options.stream, [&](std::byte* scratch) {
    for (size_t i = 0; i < outputs.size(); ++i) temporaries[i].data = scratch + offsets[i];
    run_cached(chain, results, addresses, temporaries, without_workspace);
    copy_views(std::vector<Value>(temporaries.begin(), temporaries.end()), targets, without_workspace);
  });
}

}  // namespace restride
