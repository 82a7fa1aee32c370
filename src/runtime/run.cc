#include "restride/buffer.h"
#include "restride/eager.h"
#include "runtime/aliasing.h"
#include "runtime/plan_cache.h"
#include "runtime/plan_impl.h"
#include "tensor/shape.h"

namespace restride {
namespace {

void check_count(const char* role, size_t given, size_t planned) {
  if (given != planned) fail("plan", "got ", given, ' ', role, "s, but was made for ", planned);
}

template <class Void>
SmallVector<Void*, 64> checked_addresses(const char* role, Span<BasicView<Void>> views,
                                         const std::vector<TensorDesc>& planned, Device device) {
  check_count(role, views.size(), planned.size());
  SmallVector<Void*, 64> addresses;
  for (size_t i = 0; i < views.size(); ++i) {
    const TensorDesc& given = views[i].desc;
    if (given != planned[i]) {
      fail(given.dtype() == planned[i].dtype() ? ErrorKind::value : ErrorKind::type, "plan", role, ' ', i,
           " is ", given.to_string(), ", but the plan was made for ", planned[i].to_string());
    }
    if (views[i].device != device)
      fail("plan", role, ' ', i, " is on ", views[i].device.name(), ", but the plan was made for ",
           device.name());
    addresses.push_back(views[i].data);
  }
  return addresses;
}

}  // namespace

void Plan::run(Span<const void*> inputs, Span<void*> outputs, const RunOptions& options) const {
  check_count("input", inputs.size(), impl_->inputs.size());
  check_count("output", outputs.size(), impl_->outputs.size());
  impl_->run(inputs.data(), outputs.data(), options);
}

void Plan::run_checked(Span<ConstView> inputs, Span<View> outputs, const RunOptions& options) const {
  const auto input_addresses = checked_addresses("input", inputs, impl_->inputs, impl_->device);
  const auto output_addresses = checked_addresses("output", outputs, impl_->outputs, impl_->device);
  impl_->run(input_addresses.data(), output_addresses.data(), options);
}

template <class Use>
void Plan::Impl::with_scratch(int64_t size, CudaStream stream, Use use) const {
  if (on_gpu) return use(cuda::Scratch(*on_gpu, size, stream).data());
  use(Buffer(size).data());
}

void Plan::Impl::run(const void* const* input_addresses, void* const* output_addresses,
                     const RunOptions& options) const {
  if (check_addresses({inputs, input_addresses, input_ranges_.data()}, {outputs, output_addresses},
                      {captured, captured_addresses.data()})) {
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
  const cpu::Memory memory{{input_addresses, captured_addresses.data(), output_addresses, &options.workspace,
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

  SmallVector<const void*, 16> addresses;
  for (const auto [space, index] : input_places)
    addresses.push_back(space == fuse::Space::input ? input_addresses[index] : captured_addresses[index]);

  with_scratch(offsets.back(), options.stream, [&](std::byte* scratch) {
    for (size_t i = 0; i < outputs.size(); ++i) temporaries[i].data = scratch + offsets[i];
    run_cached(Chain(results), results, addresses, temporaries, {options.executor, nullptr, options.stream});
    const std::vector<Value> moved(temporaries.begin(), temporaries.end());
    on_gpu ? copy(moved, targets, options.stream) : copy(moved, targets, options.executor);
  });
}

}  // namespace restride
