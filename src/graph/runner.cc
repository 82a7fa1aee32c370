#include <algorithm>

#include "graph/aligned_buffer.h"
#include "restride/schedule_runner.h"
#include "runtime/aliasing.h"
#include "tensor/fail.h"

namespace restride {
namespace {

bool is_multiple(const void* address, int64_t alignment) {
  return reinterpret_cast<uintptr_t>(address) % static_cast<uintptr_t>(alignment) == 0;
}

std::byte* arena_at(const char* name, void* given, int64_t size, int64_t alignment, Buffer& own) {
  if (given == nullptr) return graph::allocate_aligned(size, alignment, own);
  if (!is_multiple(given, alignment))
    fail("runner", "the ", name, " must start at a multiple of ", alignment, " bytes");
  return static_cast<std::byte*>(given);
}

// Whether the bytes `range` from `address` reach into the first `size` of `arena`.
bool meets(const void* address, ByteRange range, const std::byte* arena, int64_t size) {
  const int64_t distance = reinterpret_cast<intptr_t>(address) - reinterpret_cast<intptr_t>(arena);
  return std::max<int64_t>(distance + range.begin, 0) < std::min(distance + range.end, size);
}

}  // namespace

struct Runner::Impl {
  // The arguments of one step. Descriptors are made once, and each run only fills in the addresses.
  struct Call {
    const Schedule::Step* step;
    std::vector<ConstView> inputs = {};
    std::vector<View> outputs = {};
  };

  Impl(const Schedule& planned, const RunnerOptions& options)
      : schedule(planned), executor(options.executor) {
    for (const Schedule::Step& step : schedule.steps) calls.push_back(prepare(step));
    arena = arena_at("arena", options.arena, schedule.arena_bytes, schedule.arena_alignment, own_arena);
    fast = arena_at("fast memory", options.fast, schedule.fast_bytes, schedule.arena_alignment, own_fast);
    if (meets(fast, {0, schedule.fast_bytes}, arena, schedule.arena_bytes))
      fail("runner", "the fast memory overlaps the arena");
    for (const int id : schedule.inputs) input_descs.push_back(schedule.tensors[id].desc);
    for (const int id : schedule.outputs) output_descs.push_back(schedule.tensors[id].desc);
    inputs.resize(input_descs.size());
    outputs.resize(output_descs.size());
    for (const Schedule::Step& step : schedule.setup) move(step);
  }

  Call prepare(const Schedule::Step& step) {
    Call call{&step};
    reads.reserve(step.inputs.size());
    writes.reserve(step.outputs.size());
    if (step.kernel < 0) return call;
    if (!schedule.kernels[step.kernel]) fail("runner", "kernel '", step.name, "' has no function");
    for (const int id : step.inputs)
      call.inputs.emplace_back(static_cast<const void*>(nullptr), schedule.tensors[id].desc);
    for (const int id : step.outputs)
      call.outputs.emplace_back(static_cast<void*>(nullptr), schedule.tensors[id].desc);
    return call;
  }

  std::byte* address_of(int id) const {
    const Schedule::Tensor& tensor = schedule.tensors[id];
    const Schedule::Allocation& allocation = schedule.allocations[tensor.allocation];
    const void* base = allocation.memory == Memory::arena    ? arena
                       : allocation.memory == Memory::fast   ? fast
                       : allocation.memory == Memory::input  ? inputs[allocation.index]
                       : allocation.memory == Memory::output ? outputs[allocation.index]
                                                             : schedule.constants[allocation.index];
    return static_cast<std::byte*>(const_cast<void*>(base)) + tensor.offset;
  }

  void move(const Schedule::Step& step) {
    reads.clear();
    writes.clear();
    for (const int id : step.inputs) reads.push_back(address_of(id));
    for (const int id : step.outputs) writes.push_back(address_of(id));
    step.plan->run(reads, writes, {executor, step.scratch < 0 ? nullptr : address_of(step.scratch)});
  }

  void compute(Call& call) const {
    const Schedule::Step& step = *call.step;
    for (size_t i = 0; i < step.inputs.size(); ++i) call.inputs[i].data = address_of(step.inputs[i]);
    for (size_t i = 0; i < step.outputs.size(); ++i) call.outputs[i].data = address_of(step.outputs[i]);
    std::span<std::byte> scratch;
    if (step.scratch >= 0)
      scratch = {address_of(step.scratch), static_cast<size_t>(schedule.tensors[step.scratch].desc.size())};
    schedule.kernels[step.kernel]({step.kernel, call.inputs, call.outputs, scratch});
  }

  template <class Address>
  void check_addresses_of(const char* role, Span<int> tensors, const std::vector<Address>& addresses) const {
    for (size_t i = 0; i < tensors.size(); ++i) {
      const Schedule::Tensor& tensor = schedule.tensors[tensors[i]];
      const Schedule::Allocation& allocation = schedule.allocations[tensor.allocation];
      if (tensor.desc.size() == 0) continue;
      if (addresses[i] == nullptr) fail("run", role, " '", tensor.name, "' has a null address");
      if (!is_multiple(addresses[i], allocation.alignment)) {
        fail("run", role, " '", tensor.name, "' was declared to lie at a multiple of ", allocation.alignment,
             " bytes");
      }
      const ByteRange range{allocation.offset, allocation.offset + allocation.size};
      if (meets(addresses[i], range, arena, schedule.arena_bytes) ||
          meets(addresses[i], range, fast, schedule.fast_bytes))
        fail("run", role, " '", tensor.name, "' overlaps the arena or the fast memory");
    }
  }

  void run() {
    check_addresses_of("input", schedule.inputs, inputs);
    check_addresses_of("output", schedule.outputs, outputs);
    if (check_addresses({input_descs, inputs.data()}, {output_descs, outputs.data()}))
      fail("run", "an output overlaps an input; the schedule may write one before it has read the other");
    for (Call& call : calls) call.step->kernel < 0 ? move(*call.step) : compute(call);
  }

  void check_counts(size_t given_inputs, size_t given_outputs) const {
    if (given_inputs == inputs.size() && given_outputs == outputs.size()) return;
    fail("run", "got ", counted(given_inputs, "input", "inputs"), " and ",
         counted(given_outputs, "output", "outputs"), ", but the graph has ", inputs.size(), " and ",
         outputs.size());
  }

  template <class Void>
  void bind(const char* role, Span<int> tensors, Span<BasicView<Void>> views,
            std::vector<Void*>& addresses) const {
    for (size_t i = 0; i < views.size(); ++i) {
      const Schedule::Tensor& tensor = schedule.tensors[tensors[i]];
      if (views[i].desc != tensor.desc) {
        fail(views[i].desc.dtype() == tensor.desc.dtype() ? ErrorKind::value : ErrorKind::type, "run", role,
             " '", tensor.name, "' is ", views[i].desc.to_string(), ", but was declared as ",
             tensor.desc.to_string());
      }
      if (views[i].device.is_cuda())
        fail("run", role, " '", tensor.name, "' is on ", views[i].device.name(),
             ", but graphs run on the CPU");
      addresses[i] = views[i].data;
    }
  }

  const Schedule& schedule;
  Executor* executor;
  Buffer own_arena;
  Buffer own_fast;
  std::byte* arena = nullptr;
  std::byte* fast = nullptr;
  std::vector<Call> calls;
  std::vector<TensorDesc> input_descs;
  std::vector<TensorDesc> output_descs;
  std::vector<const void*> inputs;
  std::vector<void*> outputs;
  std::vector<const void*> reads;
  std::vector<void*> writes;
};

Runner::Runner(const Schedule& schedule, const RunnerOptions& options)
    : impl_(std::make_unique<Impl>(schedule, options)) {}
Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

void Runner::run(Span<const void*> inputs, Span<void*> outputs) {
  impl_->check_counts(inputs.size(), outputs.size());
  std::ranges::copy(inputs, impl_->inputs.begin());
  std::ranges::copy(outputs, impl_->outputs.begin());
  impl_->run();
}

void Runner::run_checked(Span<ConstView> inputs, Span<View> outputs) {
  impl_->check_counts(inputs.size(), outputs.size());
  impl_->bind("input", impl_->schedule.inputs, inputs, impl_->inputs);
  impl_->bind("output", impl_->schedule.outputs, outputs, impl_->outputs);
  impl_->run();
}

}  // namespace restride
