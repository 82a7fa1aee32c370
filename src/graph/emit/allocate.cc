#include "graph/emit/allocate.h"

#include <numeric>

#include "graph/aligned_buffer.h"
#include "graph/memory/fast.h"

namespace restride::graph {
namespace {

// For each buffer, whether no other ever has any of its bytes.
std::vector<bool> find_exclusive(const Tenants& tenants) {
  std::vector<size_t> order(tenants.roots.size());
  std::ranges::iota(order, 0);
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

class Allocator {
 public:
  Allocator(const Draft& draft, Schedule& schedule)
      : draft_(draft),
        forest_(draft.forest),
        schedule_(schedule),
        homes_{std::vector<int>(forest_.size(), -1), std::vector<bool>(forest_.size()), {}} {}

  Homes run() {
    find_constant_parts();
    allocate_arenas();
    allocate_outside();
    return std::move(homes_);
  }

 private:
  // The trees whose constant parts would last from run to run, if their memory were not reused.
  void find_constant_parts() {
    for (const Step& step : draft_.steps) {
      if (const int root = constant_target(draft_, step); root >= 0) homes_.keeps_constants[root] = true;
    }
    for (int id = 0; id < forest_.size(); ++id) {
      if (forest_[id].link == Link::overlay) homes_.keeps_constants[forest_[id].root] = false;
    }
  }

  void allocate_arenas() {
    const Tenants fast = choose_fast(draft_, false).admitted;
    schedule_.fast_bytes = allocate(fast, Memory::fast);

    Tenants main;
    const Tenants all = tenants_of(draft_);
    for (size_t i = 0; i < all.roots.size(); ++i) {
      const int root = all.roots[i];
      if (homes_.allocation[root] >= 0) continue;
      main.add(root, all.buffers[i]);
      if (!draft_.options->keep_constant_parts || !homes_.keeps_constants[root]) continue;
      main.buffers.back().lower = 0;
      main.buffers.back().upper = std::ssize(draft_.steps);
      homes_.kept.push_back(static_cast<int>(fast.roots.size() + main.roots.size() - 1));
    }
    main.offsets =
        pack(main.buffers, {.time_limit = draft_.options->time_limit, .poll = draft_.options->poll});
    schedule_.arena_bytes = allocate(main, Memory::arena);
  }

  int64_t allocate(const Tenants& tenants, Memory memory) {
    const std::vector<bool> is_exclusive = find_exclusive(tenants);
    int64_t end = 0;
    for (size_t i = 0; i < tenants.roots.size(); ++i) {
      const PackBuffer& buffer = tenants.buffers[i];
      add_allocation(tenants.roots[i], {memory, 0, tenants.offsets[i], buffer.size, buffer.alignment});
      if (!is_exclusive[i]) homes_.keeps_constants[tenants.roots[i]] = false;
      end = std::max(end, tenants.offsets[i] + buffer.size);
      schedule_.arena_alignment = std::max(schedule_.arena_alignment, buffer.alignment);
    }
    return end;
  }

  void add_allocation(int root, const Schedule::Allocation& allocation) {
    homes_.allocation[root] = static_cast<int>(schedule_.allocations.size());
    schedule_.allocations.push_back(allocation);
  }

  void allocate_outside() {
    const auto add = [&](int root, Memory memory, size_t index) {
      const ByteRange range = forest_[root].placement.desc.byte_range();
      homes_.keeps_constants[root] = false;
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
        const auto buffer = std::make_shared<Buffer>();
        schedule_.constants.push_back(allocate_aligned(tensor.span(), tensor.port->alignment, *buffer));
        schedule_.folded.push_back(buffer);
      }
    }
  }

  const Draft& draft_;
  const Forest& forest_;
  Schedule& schedule_;
  Homes homes_;
};

}  // namespace

Homes allocate(const Draft& draft, Schedule& schedule) { return Allocator(draft, schedule).run(); }

int constant_target(const Draft& draft, const Step& step) {
  if (step.kernel >= 0 || step.workspace >= 0 || draft.options->always_copy) return -1;
  const Fill& fill = draft.fills[step.fills.front()];
  return fill.is_constant ? draft.forest[fill.tensor].root : -1;
}

}  // namespace restride::graph
