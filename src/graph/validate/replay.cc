// The validator's second half: does the right data reach every kernel and every output?
#include "graph/validate/meaning.h"
#include "graph/validate/structure.h"
#include "restride/eager.h"
#include "tensor/fail.h"

namespace restride {
namespace {

using graph::Storage;

constexpr uint8_t kPoison = 0xA5;

class Replay {
 public:
  Replay(const Graph::Impl& graph, const Schedule& schedule, const std::function<void()>& poll)
      : graph_(graph),
        poll_(poll),
        schedule_(schedule),
        has_stale_borders_(
            std::ranges::any_of(graph.embeds, [](const graph::Embed& embed) { return !embed.border; })) {
    schedule_.kernels.assign(graph.kernels.size(), [this](const KernelCall& call) { stand_in(call); });
  }

  // The second run has other inputs and other buffers, and finds the arena as the first left it.
  void run() {
    const Storage arena({u8, {schedule_.arena_bytes}}, schedule_.arena_alignment);
    const Storage fast({u8, {schedule_.fast_bytes}}, schedule_.arena_alignment);
    arena.set(kPoison);
    fast.set(kPoison);
    Runner runner(schedule_, {arena.view.data, fast.view.data});
    for (run_ = 0; run_ < 2; ++run_) run_once(runner);
  }

 private:
  void run_once(Runner& runner) {
    meanings_.clear();
    meanings_.emplace_back(graph_, run_, 0x00);
    if (has_stale_borders_) meanings_.emplace_back(graph_, run_, 0x3B);

    std::vector<Storage> buffers;
    const auto add_buffer = [&](const graph::External& external) {
      buffers.emplace_back(external.desc, external.alignment).set(kPoison);
      return buffers.back().view;
    };
    std::vector<const void*> inputs;
    for (const graph::External& input : graph_.inputs) {
      inputs.push_back(add_buffer(input).data);
      fill_with_noise(buffers.back(), seed_for(*graph_.leaf_of(input.value.node().get()), run_));
    }
    std::vector<void*> outputs;
    for (const graph::External& output : graph_.outputs) outputs.push_back(add_buffer(output).data);

    runner.run(inputs, outputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!holds(buffers[inputs.size() + i].view, graph_.outputs[i].value))
        fail("validate", "output '", graph_.outputs[i].label.name, "' is wrong in run ", run_ + 1);
    }
  }

  // An element on which the meanings differ comes from a border that may hold anything.
  bool holds(const ConstView& actual, const Value& value) {
    if (poll_) poll_();
    const Storage dense({value.dtype(), value.shape()});
    copy(actual, dense.view);
    const auto* found = static_cast<const std::byte*>(dense.view.data);
    const auto* first = static_cast<const std::byte*>(meanings_.front().take(value).data);
    const int64_t size = dense.view.desc.byte_size();
    if (!has_stale_borders_) return std::memcmp(found, first, size) == 0;
    const auto* second = static_cast<const std::byte*>(meanings_.back().take(value).data);
    const int64_t element = value.dtype().size();
    for (int64_t at = 0; at < size; at += element) {
      if (std::memcmp(first + at, second + at, element) == 0 &&
          std::memcmp(found + at, first + at, element) != 0)
        return false;
    }
    return true;
  }

  // Scratch is spoilt before the inputs are read. That no output overlaps them is a matter of structure.
  void stand_in(const KernelCall& call) {
    const graph::AddedKernel& kernel = graph_.kernels[call.kernel];
    std::ranges::fill(call.scratch, std::byte{kPoison});
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (!holds(call.inputs[i], kernel.spec.inputs[i].value))
        fail("validate", "kernel '", kernel.spec.name, "' reads wrong data at input ", i, " in run ",
             run_ + 1);
    }
    for (size_t i = 0; i < call.outputs.size(); ++i)
      graph::fill_with_noise(call.outputs[i], seed_for(graph_.leaves[kernel.first_leaf + i], run_));
    std::ranges::fill(call.scratch, std::byte{kPoison});
  }

  const Graph::Impl& graph_;
  const std::function<void()>& poll_;
  Schedule schedule_;
  const bool has_stale_borders_;
  int run_ = 0;
  std::vector<graph::Meaning> meanings_;
};

}  // namespace

void validate(const Graph& graph, const Schedule& schedule, const std::function<void()>& poll) {
  graph::check_structure(graph.impl(), schedule);
  Replay(graph.impl(), schedule, poll).run();
}

}  // namespace restride
