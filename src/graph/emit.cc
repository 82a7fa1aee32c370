#include "graph/emit.h"

#include <numeric>

#include "graph/memory.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

// For each buffer, whether no other ever has any of its bytes.
std::vector<bool> find_exclusive(const Tenants& tenants) {
  std::vector<size_t> order(tenants.roots.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t i) { return tenants.buffers[i].size == 0; });
  std::ranges::sort(order, {}, [&](size_t i) { return tenants.offsets[i]; });
  std::vector<bool> is_exclusive(tenants.roots.size());
  int64_t reached = 0;
  for (size_t k = 0; k < order.size(); ++k) {
    const int64_t begin = tenants.offsets[order[k]];
    const int64_t end = begin + tenants.buffers[order[k]].size;
    is_exclusive[order[k]] =
        begin >= reached && (k + 1 == order.size() || tenants.offsets[order[k + 1]] >= end);
    reached = std::max(reached, end);
  }
  return is_exclusive;
}

class Emitter {
 public:
  explicit Emitter(Draft& draft) : draft_(draft), forest_(draft.forest) {}

  Schedule run() {
    for (int id = 0; id < forest_.size(); ++id) {
      TensorDesc& desc = forest_[id].placement.desc;
      if (forest_[id].is_movable()) desc = as_seen_by(*forest_[id].port, desc);
    }
    compile_moves();
    find_constant_parts();
    allocation_of_.assign(forest_.size(), -1);
    is_exclusive_.assign(forest_.size(), false);
    allocate_arenas();
    allocate_outside();
    fold_constants();
    add_tensors();
    reserve_table(schedule_.steps, draft_.steps.size());
    reserve_table(schedule_.copies, draft_.fills.size());
    reserve_table(schedule_.kernels, draft_.kernels.size());
    for (int step = 0; step < std::ssize(draft_.steps); ++step) add_step(step);
    schedule_.inputs = numbers_of(draft_.inputs);
    schedule_.outputs = numbers_of(draft_.outputs);
    for (const AddedKernel& kernel : draft_.graph->kernels) schedule_.kernels.push_back(kernel.spec.run);
    schedule_.unplanned_bytes = draft_.dag->unplanned_bytes;
    measure_lifetimes(schedule_, kept_allocations_);
    return std::move(schedule_);
  }

 private:
  void compile_moves() {
    for (int number = 0; number < std::ssize(draft_.steps); ++number) {
      Step& step = draft_.steps[number];
      if (step.kernel >= 0) continue;
      const int64_t workspace =
          moves_.emplace_back(compile(draft_, step.fills, values_)).plan.workspace_size();
      if (workspace == 0) continue;
      const Label* owner = draft_.op_of(draft_.fills[step.fills.front()].tensor).origin;
      step.workspace = add_scratch(draft_, workspace, 1, owner);
      draft_.lifetimes.push_back({number, number});
    }
  }

  // The root that a step writes only constants to, or -1.
  int constant_target(const Step& step) const {
    if (step.kernel >= 0 || step.workspace >= 0 || draft_.options->always_copy) return -1;
    const Fill& fill = draft_.fills[step.fills.front()];
    return fill.is_constant ? forest_[fill.tensor].root : -1;
  }

  // The trees whose constant parts would last from run to run, if their memory were not reused.
  void find_constant_parts() {
    has_lasting_parts_.resize(forest_.size());
    for (const Step& step : draft_.steps) {
      if (const int root = constant_target(step); root >= 0) has_lasting_parts_[root] = true;
    }
    for (int id = 0; id < forest_.size(); ++id) {
      if (forest_[id].link == Link::overlay) has_lasting_parts_[forest_[id].root] = false;
    }
  }

  void allocate_arenas() {
    const Tenants fast = choose_fast(draft_, false).admitted;
    schedule_.fast_bytes = allocate(fast, Memory::fast);

    Tenants main;
    const Tenants all = tenants_of(draft_);
    for (size_t i = 0; i < all.roots.size(); ++i) {
      const int root = all.roots[i];
      if (allocation_of_[root] >= 0) continue;
      main.add(root, all.buffers[i]);
      if (!draft_.options->keep_constant_parts || !has_lasting_parts_[root]) continue;
      main.buffers.back().lower = 0;
      main.buffers.back().upper = std::ssize(draft_.steps);
      kept_allocations_.push_back(static_cast<int>(fast.roots.size() + main.roots.size() - 1));
    }
    main.offsets = pack(main.buffers, {.capacity = {}, .time_limit = draft_.options->time_limit});
    schedule_.arena_bytes = allocate(main, Memory::arena);
  }

  int64_t allocate(const Tenants& tenants, Memory memory) {
    const std::vector<bool> is_exclusive = find_exclusive(tenants);
    int64_t end = 0;
    for (size_t i = 0; i < tenants.roots.size(); ++i) {
      const PackBuffer& buffer = tenants.buffers[i];
      add_allocation(tenants.roots[i], {memory, 0, tenants.offsets[i], buffer.size, buffer.alignment});
      is_exclusive_[tenants.roots[i]] = is_exclusive[i];
      end = std::max(end, tenants.offsets[i] + buffer.size);
      schedule_.arena_alignment = std::max(schedule_.arena_alignment, buffer.alignment);
    }
    return end;
  }

  void add_allocation(int root, const Schedule::Allocation& allocation) {
    allocation_of_[root] = static_cast<int>(schedule_.allocations.size());
    schedule_.allocations.push_back(allocation);
  }

  void allocate_outside() {
    const auto add = [&](int root, Memory memory, size_t index) {
      const ByteRange range = forest_[root].placement.desc.byte_range();
      add_allocation(
          root, {memory, static_cast<int>(index), range.begin, range.size(), forest_[root].port->alignment});
    };
    for (size_t i = 0; i < draft_.inputs.size(); ++i) add(draft_.inputs[i], Memory::input, i);
    for (size_t i = 0; i < draft_.outputs.size(); ++i) add(draft_.outputs[i], Memory::output, i);

    std::vector<bool> is_folded(forest_.size());
    for (const int fill : draft_.folds) {
      is_folded[draft_.fills[fill].tensor] = true;
      for (const int id : draft_.fills[fill].reads) is_folded[id] = true;
    }
    for (int id = 0; id < forest_.size(); ++id) {
      const Tensor& tensor = forest_[id];
      if (tensor.role == Role::constant) {
        add(id, Memory::constant, schedule_.constants.size());
        schedule_.constants.push_back(as_input(draft_.op_of(id).node()).data);
      } else if (tensor.role == Role::folded && (is_folded[id] || !draft_.lifetimes[id].empty())) {
        add(id, Memory::constant, schedule_.constants.size());
        const auto& buffer =
            schedule_.folded.emplace_back(std::make_shared<Buffer>(tensor.span() + tensor.port->alignment));
        const auto address = reinterpret_cast<intptr_t>(buffer->data());
        schedule_.constants.push_back(buffer->data() + (-address & (tensor.port->alignment - 1)));
      }
    }
  }

  void fold_constants() {
    const auto address = [&](int id, int64_t offset) {
      const int index = schedule_.allocations[allocation_of_[forest_[id].root]].index;
      return static_cast<const std::byte*>(schedule_.constants[index]) + offset;
    };
    for (const int id : draft_.folds) {
      const Fill& fill = draft_.fills[id];
      std::vector<const void*> reads;
      for (const int read : fill.reads) reads.push_back(address(read, forest_[read].placement.offset));
      compile(draft_, {id}, values_).plan.run(reads, {const_cast<std::byte*>(address(fill.tensor, 0))});
    }
  }

  int add_tensor(std::string name, const Placement& placement, int root, int parent) {
    const Schedule::Allocation& allocation = schedule_.allocations[allocation_of_[root]];
    const int64_t base = forest_[root].is_in_arena() ? allocation.offset : 0;
    schedule_.tensors.push_back(
        {std::move(name), placement.desc, allocation_of_[root], base + placement.offset, parent});
    return static_cast<int>(schedule_.tensors.size() - 1);
  }

  // Parents come before their children.
  void add_tensors() {
    number_of_.assign(forest_.size(), -1);
    size_t count = forest_.size();
    for (const Move& move : moves_) count += move.targets.size();
    reserve_table(schedule_.tensors, count);
    for (int root = 0; root < forest_.size(); ++root) {
      if (allocation_of_[root] < 0) continue;
      for (const int id : forest_.members(root)) {
        const Tensor& tensor = forest_[id];
        const Placement& seen = tensor.placement;
        const int parent = tensor.parent < 0 ? -1 : number_of_[tensor.parent];
        std::string name = name_of(draft_, id);
        // A port that takes a value just as it lies needs no entry of its own.
        const bool is_same = parent >= 0 && tensor.op == forest_[tensor.parent].op &&
                             (tensor.link == Link::view || name == schedule_.tensors[parent].name) &&
                             seen.desc.layout() == schedule_.tensors[parent].desc.layout() &&
                             seen.desc.strides() == schedule_.tensors[parent].desc.strides();
        number_of_[id] = is_same ? parent : add_tensor(std::move(name), seen, root, parent);
      }
    }
  }

  std::vector<int> numbers_of(Span<int> tensors) const {
    std::vector<int> numbers(tensors.size());
    std::ranges::transform(tensors, numbers.begin(), [&](int id) { return number_of_[id]; });
    return numbers;
  }

  void add_step(int number) {
    const Step& step = draft_.steps[number];
    if (step.kernel < 0) return add_move(step, moves_[next_move_++]);
    const KernelTensors& tensors = draft_.kernels[step.kernel];
    schedule_.steps.push_back({draft_.spec(step.kernel).name,
                               draft_.dag->kernels[step.kernel].number,
                               numbers_of(tensors.inputs),
                               numbers_of(tensors.outputs),
                               tensors.scratch < 0 ? -1 : number_of_[tensors.scratch],
                               {}});
  }

  void add_move(const Step& step, const Move& move) {
    const int root = constant_target(step);
    const bool once = root >= 0 && has_lasting_parts_[root] && is_exclusive_[root];
    std::vector<Schedule::Step>& list = once ? schedule_.setup : schedule_.steps;
    const size_t first_copy = schedule_.copies.size();
    std::vector<int> outputs;
    for (const int id : step.fills) {
      const Fill& fill = draft_.fills[id];
      Tensor& tensor = forest_[fill.tensor];
      const int whole = number_of_[fill.tensor];
      for (const Region& region : fill.regions) {
        const Placement& target = move.targets[outputs.size()];
        const bool is_whole = region.path.empty() && !region.box;
        outputs.push_back(
            is_whole ? whole
                     : add_tensor(schedule_.tensors[whole].name + ":part", target, tensor.root, whole));
      }
      for (Schedule::Copy& copy : explain(draft_, fill, tensor.shortfalls)) {
        copy.tensor = whole;
        copy.step = static_cast<int>(list.size());
        copy.once = once;
        schedule_.copies.push_back(std::move(copy));
      }
      if (!once) schedule_.copied_bytes = checked_add("graph", schedule_.copied_bytes, fill.bytes());
    }
    list.push_back({schedule_.copies.at(first_copy).origin, -1,
                    numbers_of(draft_.fills[step.fills.front()].reads), std::move(outputs),
                    step.workspace < 0 ? -1 : number_of_[step.workspace], move.plan});
  }

  Draft& draft_;
  Forest& forest_;
  Schedule schedule_;
  ValuesByOp values_;
  std::vector<Move> moves_;
  size_t next_move_ = 0;
  std::vector<int> kept_allocations_;
  // By the draft's tensors.
  std::vector<bool> has_lasting_parts_;
  std::vector<bool> is_exclusive_;
  std::vector<int> allocation_of_;
  std::vector<int> number_of_;
};

}  // namespace

Schedule emit(Draft draft) { return Emitter(draft).run(); }

}  // namespace restride::graph
