#include "graph/emit/emit.h"

#include "graph/emit/allocate.h"
#include "graph/emit/compile.h"
#include "tensor/shape.h"

namespace restride::graph {
namespace {

class Emitter {
 public:
  explicit Emitter(Draft& draft) : draft_(draft), forest_(draft.forest) {}

  Schedule run() {
    for (int id = 0; id < forest_.size(); ++id) {
      TensorDesc& desc = forest_[id].placement.desc;
      if (forest_[id].is_movable()) desc = as_seen_by(*forest_[id].port, desc);
    }
    compile_moves();
    homes_ = allocate(draft_, schedule_);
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
    measure_lifetimes(schedule_, homes_.kept);
    return std::move(schedule_);
  }

 private:
  void compile_moves() {
    for (int number = 0; number < std::ssize(draft_.steps); ++number) {
      Step& step = draft_.steps[number];
      if (step.kernel >= 0) continue;
      const int64_t workspace = moves_.emplace_back(compiler_.compile(step.fills)).plan.workspace_size();
      if (workspace == 0) continue;
      const Label* owner = draft_.op_of(draft_.fills[step.fills.front()].tensor).origin;
      step.workspace = add_scratch(draft_, workspace, 1, owner);
      draft_.lifetimes.push_back({number, number});
    }
  }

  void fold_constants() {
    const auto address = [&](int id, int64_t offset) {
      const int index = schedule_.allocations[homes_.allocation[forest_[id].root]].index;
      return static_cast<const std::byte*>(schedule_.constants[index]) + offset;
    };
    for (const int id : draft_.folds) {
      const Fill& fill = draft_.fills[id];
      std::vector<const void*> reads;
      for (const int read : fill.reads) reads.push_back(address(read, forest_[read].placement.offset));
      compiler_.compile({id}).plan.run(reads, {const_cast<std::byte*>(address(fill.tensor, 0))});
    }
  }

  int add_tensor(std::string name, const Placement& placement, int root, int parent) {
    const Schedule::Allocation& allocation = schedule_.allocations[homes_.allocation[root]];
    const int64_t base = forest_[root].is_in_arena() ? allocation.offset : 0;
    schedule_.tensors.push_back(
        {std::move(name), placement.desc, homes_.allocation[root], base + placement.offset, parent});
    return static_cast<int>(schedule_.tensors.size() - 1);
  }

  // Parents come before their children.
  void add_tensors() {
    number_of_.assign(forest_.size(), -1);
    size_t count = forest_.size();
    for (const Move& move : moves_) count += move.targets.size();
    reserve_table(schedule_.tensors, count);
    for (int root = 0; root < forest_.size(); ++root) {
      if (homes_.allocation[root] < 0) continue;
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
    const int root = constant_target(draft_, step);
    const bool once = root >= 0 && homes_.keeps_constants[root];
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
  MoveCompiler compiler_{draft_};
  std::vector<Move> moves_;
  size_t next_move_ = 0;
  Homes homes_;
  std::vector<int> number_of_;  // by the draft's tensors
};

}  // namespace

Schedule emit(Draft draft) { return Emitter(draft).run(); }

}  // namespace restride::graph
