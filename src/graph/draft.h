// A schedule in the making, and the passes of alias/ and moves/ that make it, in their order. The planner may
// make several drafts of one graph, with different tensors kept apart.
#pragma once

#include <unordered_map>

#include "graph/alias/forest.h"

namespace restride::graph {

/// Tensors that must not lie in another, by number, and why. The tensors of ports have the same numbers in
/// every draft.
using Bans = std::map<int, CopyReason>;

/// Enough to make the cost of a step negligible, and few enough for a plan to run without allocating.
inline constexpr size_t kMaxRegions = 256;

/// A part of a tensor that a move writes: a value, or a box of it.
struct Region {
  int op;
  std::vector<Hop> path;  // down to `op`
  std::optional<Box> box;
  int64_t bytes;
  bool is_constant;
};

/// What moves write into one assembled tensor.
struct Fill {
  int tensor;
  std::vector<Region> regions;
  std::vector<int> reads;  // tensors, sorted
  bool is_constant;

  int64_t bytes() const;
};

struct Step {
  int kernel = -1;  // its position in `Dag::kernels`
  Ids fills = {};
  int workspace = -1;  // a tensor
};

/// The tensors of one kernel.
struct KernelTensors {
  Ids inputs;
  Ids outputs;
  int scratch = -1;
};

/// Steps, both included.
struct Interval {
  int first = INT32_MAX;
  int last = -1;

  bool empty() const { return last < 0; }
  void include(Interval other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
};

struct Draft {
  Draft(const Graph::Impl& source, const Dag& lowered, const PlanOptions& chosen, Bans kept_apart)
      : graph(&source), dag(&lowered), options(&chosen), bans(std::move(kept_apart)), forest(lowered) {}

  const Kernel& spec(int position) const { return graph->kernels[dag->kernels[position].number].spec; }
  std::optional<Refusal> ban_on(int tensor) const {
    const auto found = bans.find(tensor);
    return found == bans.end() ? std::nullopt : std::optional(Refusal{found->second, tensor});
  }
  const Op& op_of(int tensor) const { return dag->ops[forest[tensor].op]; }
  void poll() const {
    if (options->poll) options->poll();
  }

  const Graph::Impl* graph;
  const Dag* dag;
  const PlanOptions* options;
  Bans bans;

  Forest forest;
  PortSet ports;
  std::vector<KernelTensors> kernels;
  std::vector<int> inputs;
  std::vector<int> outputs;
  int port_tensors = 0;
  std::unordered_map<int, Port> wishes;  // by root: the rules that its strides were widened for

  std::vector<Fill> fills;
  std::vector<int> folds;  // the fills that run while planning
  std::vector<Step> steps;

  std::vector<Interval> uses;       // of each tensor itself
  std::vector<Interval> lifetimes;  // of it and all that lies in it
};

/// Why each tensor that could have been a view is not.
using ViewRefusals = std::unordered_map<int, Refusal>;

/// Gives each port a tensor of its own.
void add_tensors(Draft& draft);
/// Makes tensors views of those that they are rearranged from.
ViewRefusals link_views(Draft& draft);
/// Has the parts of assembled tensors written in place, and notes the `shortfalls`.
void link_parts(Draft& draft, ViewRefusals refusals);
/// Works out what moves have to write.
void find_fills(Draft& draft);
/// Places the moves between the kernels, and finds the `uses`.
void order_steps(Draft& draft);
/// Lets kernels overwrite the inputs that they may.
void overlay_in_place(Draft& draft);
/// Finds the `lifetimes`.
void find_lifetimes(Draft& draft);

// Tensors that no port sees.

/// One that holds a value for the sake of others.
int add_shared_tensor(Draft& draft, int op, const std::optional<Layout>& layout = {});
int add_scratch(Draft& draft, int64_t bytes, int64_t alignment, const Label* owner);

}  // namespace restride::graph
