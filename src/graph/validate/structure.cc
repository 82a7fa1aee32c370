#include "graph/validate/structure.h"

#include <tuple>

#include "tensor/fail.h"
#include "tensor/overlap.h"

namespace restride::graph {
namespace {

using Allocation = Schedule::Allocation;
using Step = Schedule::Step;
using Tensor = Schedule::Tensor;

template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) fail("validate", parts...);
}

template <class List>
const auto& item(const List& list, int index, const char* what) {
  require(index >= 0 && index < std::ssize(list), "there is no ", what, ' ', index);
  return list[index];
}

bool is_arena(const Allocation& allocation) {
  return allocation.memory == Memory::arena || allocation.memory == Memory::fast;
}

bool obeys(const TensorDesc& desc, const std::vector<Stride>& rules) {
  const Dims extents = desc.physical_shape();
  const Dims strides = desc.physical_strides();
  int64_t packed = desc.dtype().size();
  int64_t rule_number = std::ssize(rules);
  for (size_t i = extents.size(); i-- > 0;) {
    const Stride rule = rules.empty() ? Stride::compact() : rules[std::max<int64_t>(--rule_number, 0)];
    if (extents[i] == 1) continue;
    const int64_t stride = strides[i];
    if (rule.rule == Stride::Rule::compact && stride != packed) return false;
    if (rule.rule == Stride::Rule::fixed && stride != rule.bytes) return false;
    if (rule.rule == Stride::Rule::aligned &&
        (stride <= 0 || stride % rule.bytes != 0 || stride < std::abs(packed)))
      return false;
    packed = stride * extents[i];
  }
  return true;
}

class StructureCheck {
 public:
  StructureCheck(const Graph::Impl& graph, const Schedule& schedule) : graph_(graph), schedule_(schedule) {}

  void run() {
    for (const Allocation& allocation : schedule_.allocations) check_allocation(allocation);
    for (const Tensor& tensor : schedule_.tensors) check_bounds(tensor);
    check_externals(graph_.inputs, schedule_.inputs, Memory::input);
    check_externals(graph_.outputs, schedule_.outputs, Memory::output);

    std::vector<int> calls(graph_.kernels.size());
    int64_t copied = 0;
    for (int number = 0; number < std::ssize(schedule_.steps); ++number) {
      const Step& step = schedule_.steps[number];
      check_access(step, number);
      if (step.kernel == -1) {
        copied += check_move(step);
      } else {
        check_kernel(step, item(graph_.kernels, step.kernel, "kernel").spec);
        ++calls[step.kernel];
      }
    }
    for (size_t i = 0; i < calls.size(); ++i)
      require(calls[i] == 1, "kernel '", graph_.kernels[i].spec.name, "' runs ", calls[i], " times");
    int64_t explained = 0;
    for (const Schedule::Copy& copy : schedule_.copies) explained += copy.once ? 0 : copy.bytes;
    require(copied == schedule_.copied_bytes && copied == explained, "the moves write ", copied,
            " bytes, but copied_bytes is ", schedule_.copied_bytes, " and the copies add up to ", explained);
    check_packing(check_setup());
  }

 private:
  const Tensor& tensor_at(int id) const { return item(schedule_.tensors, id, "tensor"); }
  const Allocation& allocation_of(const Tensor& tensor) const {
    return item(schedule_.allocations, tensor.allocation, "allocation");
  }

  void check_allocation(const Allocation& allocation) const {
    require(allocation.alignment > 0 && allocation.size >= 0,
            "an allocation has no valid size and alignment");
    if (allocation.memory == Memory::input) item(graph_.inputs, allocation.index, "input");
    if (allocation.memory == Memory::output) item(graph_.outputs, allocation.index, "output");
    if (allocation.memory == Memory::constant) {
      const auto address =
          reinterpret_cast<uintptr_t>(item(schedule_.constants, allocation.index, "constant"));
      require(address % allocation.alignment == 0, "constant ", allocation.index, " is misaligned");
    }
    if (!is_arena(allocation)) return;
    const int64_t size = allocation.memory == Memory::arena ? schedule_.arena_bytes : schedule_.fast_bytes;
    require(allocation.offset >= 0 && allocation.offset + allocation.size <= size, "the allocation at ",
            allocation.offset, " leaves its arena of ", size, " bytes");
    require(schedule_.arena_alignment % allocation.alignment == 0,
            "the arena is less aligned than the allocation at ", allocation.offset);
  }

  void check_bounds(const Tensor& tensor) const {
    const Allocation& allocation = allocation_of(tensor);
    const ByteRange range = tensor.desc.byte_range();
    require(range.size() == 0 || (tensor.offset + range.begin >= allocation.offset &&
                                  tensor.offset + range.end <= allocation.offset + allocation.size),
            "'", tensor.name, "' leaves its allocation");
    require(tensor.parent == -1 || tensor_at(tensor.parent).allocation == tensor.allocation, "'", tensor.name,
            "' does not lie in its parent");
  }

  void check_externals(const std::vector<External>& declared, Span<int> tensors, Memory memory) const {
    require(declared.size() == tensors.size(), "the graph and the schedule differ in their ",
            to_string(memory), 's');
    for (const Allocation& allocation : schedule_.allocations) {
      if (allocation.memory != memory) continue;
      const External& external = declared[allocation.index];
      const ByteRange range = external.desc.byte_range();
      require(allocation.offset == range.begin && allocation.size == range.size() &&
                  allocation.alignment == external.alignment,
              "the allocation of '", external.label.name, "' is not the caller's buffer");
    }
    for (int i = 0; i < std::ssize(tensors); ++i) {
      const Tensor& tensor = tensor_at(tensors[i]);
      require(tensor.desc == declared[i].desc && tensor.offset == 0 &&
                  allocation_of(tensor).memory == memory && allocation_of(tensor).index == i,
              "'", declared[i].label.name, "' is not where the caller binds it");
    }
  }

  void check_access(const Step& step, int number) const {
    const auto check = [&](int id, bool writes) {
      const Tensor& tensor = tensor_at(id);
      const Allocation& allocation = allocation_of(tensor);
      require(!is_arena(allocation) || (allocation.first_step <= number && number <= allocation.last_step),
              "'", step.name, "' uses '", tensor.name, "' outside its lifetime");
      if (!writes) return;
      require(is_arena(allocation) || allocation.memory == Memory::output, "'", step.name, "' writes '",
              tensor.name, "', which is read-only");
      require(self_overlap(tensor.desc) == Overlap::no, "'", step.name, "' writes '", tensor.name,
              "', which overlaps itself");
    };
    for (const int id : step.inputs) check(id, false);
    for (const int id : step.outputs) check(id, true);
    if (step.scratch != -1) check(step.scratch, true);
  }

  void check_port(const Step& step, int id, DType dtype, const Dims& shape, const Port& port) const {
    const Tensor& tensor = tensor_at(id);
    const TensorDesc& desc = tensor.desc;
    require(desc.dtype() == dtype && desc.shape() == shape && desc.layout() == port.layout, "'", step.name,
            "' gets '", tensor.name, "' in the wrong type, shape or layout");
    if (desc.size() == 0) return;
    require(obeys(desc, port.strides), "'", step.name, "' gets '", tensor.name,
            "' with strides that it refuses");
    require(tensor.offset % port.alignment == 0 && allocation_of(tensor).alignment % port.alignment == 0, "'",
            step.name, "' gets '", tensor.name, "' at no multiple of ", port.alignment, " bytes");
  }

  void check_kernel(const Step& step, const Kernel& kernel) const {
    require(step.inputs.size() == kernel.inputs.size() && step.outputs.size() == kernel.outputs.size(), "'",
            step.name, "' has the wrong number of tensors");
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const auto& [value, port] = kernel.inputs[i];
      check_port(step, step.inputs[i], value.dtype(), value.shape(), port);
    }
    if (kernel.scratch.bytes != 0)
      check_port(step, step.scratch, u8, {kernel.scratch.bytes}, {.alignment = kernel.scratch.alignment});
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      const KernelOutput& output = kernel.outputs[i];
      check_port(step, step.outputs[i], output.dtype, output.shape, output.port);
      const Tensor& written = tensor_at(step.outputs[i]);
      for (int j = 0; j < std::ssize(step.inputs); ++j) {
        const Tensor& read = tensor_at(step.inputs[j]);
        if (read.allocation != written.allocation || (output.in_place == j && coincide(read, written)))
          continue;
        require(overlap(read.desc, written.desc, written.offset - read.offset) == Overlap::no, "'", step.name,
                "' writes '", written.name, "' over '", read.name, "'");
      }
    }
  }

  // Whether each element of one lies on the same element of the other.
  static bool coincide(const Tensor& a, const Tensor& b) {
    const Dims& strides = a.desc.strides();
    if (a.offset != b.offset || strides.size() != b.desc.strides().size()) return false;
    for (int i = 0; i < std::ssize(strides); ++i) {
      const int64_t lanes = a.desc.layout().lanes(i);
      const bool is_stepped = i >= a.desc.rank() || a.desc.shape()[i] > lanes;
      if (lanes != b.desc.layout().lanes(i) || (is_stepped && strides[i] != b.desc.strides()[i]))
        return false;
    }
    return true;
  }

  // Returns the bytes that it writes.
  int64_t check_move(const Step& step) const {
    require(step.plan.has_value(), "'", step.name, "' is neither a kernel nor a plan");
    const auto matches = [&](int id, const TensorDesc& desc) { return tensor_at(id).desc == desc; };
    require(std::ranges::equal(step.inputs, step.plan->inputs(), matches) &&
                std::ranges::equal(step.outputs, step.plan->outputs(), matches),
            "the plan of '", step.name, "' was made for other tensors");
    require(
        step.plan->workspace_size() <= (step.scratch == -1 ? 0 : tensor_at(step.scratch).desc.byte_size()),
        "the plan of '", step.name, "' lacks its workspace");
    int64_t bytes = 0;
    for (const TensorDesc& desc : step.plan->outputs()) bytes += desc.size() * desc.dtype().size();
    return bytes;
  }

  // Returns which allocations have to last from run to run.
  std::vector<bool> check_setup() const {
    std::vector<bool> is_lasting(schedule_.allocations.size());
    for (const Step& step : schedule_.setup) {
      check_move(step);
      for (const int id : step.inputs)
        require(allocation_of(tensor_at(id)).memory == Memory::constant, "setup '", step.name,
                "' reads a variable");
      for (const int id : step.outputs) {
        require(is_arena(allocation_of(tensor_at(id))), "setup '", step.name, "' writes outside the arenas");
        is_lasting[tensor_at(id).allocation] = true;
      }
    }
    return is_lasting;
  }

  // Sweeps through time, with the live allocations sorted by address.
  void check_packing(const std::vector<bool>& is_lasting) const {
    std::vector<std::tuple<int64_t, bool, const Allocation*>> events;  // at one time, ends come before starts
    for (size_t i = 0; i < is_lasting.size(); ++i) {
      const Allocation& allocation = schedule_.allocations[i];
      if (!is_arena(allocation) || allocation.size == 0) continue;
      events.emplace_back(is_lasting[i] ? -1 : allocation.first_step, true, &allocation);
      events.emplace_back(is_lasting[i] ? INT64_MAX : int64_t{allocation.last_step} + 1, false, &allocation);
    }
    std::ranges::sort(events);
    std::map<int64_t, int64_t> live[2];  // from end to begin
    for (const auto& [time, starts, allocation] : events) {
      std::map<int64_t, int64_t>& space = live[allocation->memory == Memory::fast];
      const int64_t end = allocation->offset + allocation->size;
      if (!starts) {
        space.erase(end);
        continue;
      }
      const auto above = space.upper_bound(allocation->offset);
      require(above == space.end() || above->second >= end, "two live allocations share memory near offset ",
              allocation->offset, " at step ", time);
      space.emplace(end, allocation->offset);
    }
  }

  const Graph::Impl& graph_;
  const Schedule& schedule_;
};

}  // namespace

void check_structure(const Graph::Impl& graph, const Schedule& schedule) {
  StructureCheck(graph, schedule).run();
}

}  // namespace restride::graph
