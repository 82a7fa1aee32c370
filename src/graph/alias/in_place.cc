// In-place kernels: an output and a dying input get one place, which joins their trees.
#include "graph/draft.h"
#include "tensor/overlap.h"

namespace restride::graph {
namespace {

// Larger trees are not searched member by member, which would be quadratic.
constexpr size_t kMaxMembers = 256;

class Overlayer {
 public:
  explicit Overlayer(Draft& draft) : draft_(draft), forest_(draft.forest), trees_(forest_.size()) {
    for (int id = 0; id < forest_.size(); ++id)
      trees_[forest_[id].root].include({draft.uses[id], 1, forest_[id].prefers_fast});
  }

  void run() {
    for (int step = 0; step < std::ssize(draft_.steps); ++step) {
      const int kernel = draft_.steps[step].kernel;
      if (kernel < 0) continue;
      const KernelTensors& tensors = draft_.kernels[kernel];
      for (size_t i = 0; i < tensors.outputs.size(); ++i) {
        const std::optional<int> port = draft_.spec(kernel).outputs[i].in_place;
        if (port && may_overwrite(tensors, tensors.inputs[*port], tensors.outputs[i], step))
          overlay(tensors.inputs[*port], tensors.outputs[i]);
      }
    }
  }

 private:
  struct Tree {
    Interval lifetime;
    size_t members = 0;
    bool prefers_fast = false;

    void include(const Tree& other) {
      lifetime.include(other.lifetime);
      members += other.members;
      prefers_fast = prefers_fast || other.prefers_fast;
    }
  };

  bool may_overwrite(const KernelTensors& kernel, int input, int output, int step) const {
    const Tensor& tensor = forest_[input];
    const Tree& tree = trees_[tensor.root];
    if (tensor.bytes() == 0 || !forest_.root_of(input).is_in_arena() || tensor.root == forest_[output].root ||
        tree.prefers_fast != forest_[output].prefers_fast || draft_.ban_on(output) ||
        std::ranges::count(kernel.inputs, input) > 1 || self_overlap(tensor.placement.desc) != Overlap::no) {
      return false;
    }
    const auto is_in_the_way = [&](int id) {
      const Tensor& other = forest_[id];
      if (other.root != tensor.root || draft_.uses[id].last < (id == input ? step + 1 : step)) return false;
      return overlap(tensor.placement.desc, other.placement.desc,
                     other.placement.offset - tensor.placement.offset) != Overlap::no;
    };
    if (tree.lifetime.last == step)
      return std::ranges::none_of(kernel.inputs, is_in_the_way) &&
             std::ranges::none_of(kernel.outputs, is_in_the_way);
    return tree.members <= kMaxMembers && std::ranges::none_of(forest_.members(tensor.root), is_in_the_way);
  }

  // Either tree can move, if the port's tensor fills it. Neither may pin a much larger one for longer.
  void overlay(int input, int output) {
    const int input_root = forest_[input].root;
    const int output_root = forest_[output].root;
    const Interval before = trees_[input_root].lifetime;
    const Interval after = trees_[output_root].lifetime;
    const auto is_large_in = [&](int root) { return 2 * forest_[output].span() >= forest_[root].span(); };

    if (output == output_root && (is_large_in(input_root) || before.last >= after.last) &&
        join(output, input))
      return;
    const bool fills_its_tree = forest_[input].placement == forest_[input_root].placement;
    const bool pins_little =
        is_large_in(output_root) || !forest_[output_root].is_in_arena() || after.first <= before.first;
    if (fills_its_tree && pins_little && trees_[input_root].members <= kMaxMembers) join(input_root, output);
  }

  bool join(int root, int parent) {
    const Placement placement = retyped(forest_[parent].placement, forest_[root].placement.desc.dtype());
    Relocation relocation = forest_.relocate(root, placement, forest_[parent].root, false);
    if (!relocation.is_possible) return false;
    forest_.apply(std::move(relocation), parent, Link::overlay);
    trees_[forest_[parent].root].include(trees_[root]);
    return true;
  }

  Draft& draft_;
  Forest& forest_;
  std::vector<Tree> trees_;  // by root
};

}  // namespace

void overlay_in_place(Draft& draft) {
  if (!draft.options->always_copy) Overlayer(draft).run();
}

}  // namespace restride::graph
