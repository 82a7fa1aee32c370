// The graph planner: an engine's kernels and the moves between them, laid out so that most moves vanish.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "restride/graph_kernel.h"
#include "restride/ops.h"
#include "restride/schedule.h"
#include "restride/schedule_runner.h"

namespace restride {

struct PlanOptions {
  /// Gives the result of each movement operation memory of its own and runs nothing in place: the oracle
  /// against which to test a schedule, or a kernel's claims about its ports.
  bool always_copy = false;
  /// The size of the second memory space.
  int64_t fast_capacity = 0;
  /// Every allocation in an arena starts at a multiple of this power of two.
  int64_t alignment = 64;
  /// A view gives way to a copy if the peak of live memory then falls by more than this many bytes for each
  /// byte copied. Infinity keeps every view.
  double pin_ratio = 16;
  /// Never reuses memory that holds constant parts or borders, so that all of them are written only once.
  bool keep_constant_parts = false;
  /// Seconds that packing may search if no greedy order reaches the lower bound.
  double time_limit = 1;
  /// Called again and again while the work lasts. It can throw to end the call, as on Ctrl-C.
  std::function<void()> poll = {};
};

/// One tensor of an `embed`, and the index of its first element in the result.
struct EmbedPart {
  Value value;
  Dims offsets;
};

/// Kernels, connected by values. Every function of ops.h applies to the values that a graph hands out:
///
///     Graph graph;
///     const Value x = graph.input("x", {f32, {1, 8, 32, 32}});
///     const Value a = graph.kernel({"conv", {x}, {{f32, {1, 16, 32, 32}}}, conv})[0];
///     graph.output("y", concatenate({x, a}, 1));
///     const Schedule schedule = graph.plan();
///     Runner(schedule).run({x_data}, {y_data});
///
/// A call that throws leaves the graph as it was.
class RESTRIDE_API Graph {
 public:
  Graph();
  Graph(Graph&&) noexcept;
  Graph& operator=(Graph&&) noexcept;
  ~Graph();

  /// A buffer that each run binds, at a multiple of `alignment`. It is never written.
  Value input(std::string name, const TensorDesc& desc, int64_t alignment = 1);
  /// The memory must stay valid and unchanged while the graph or a schedule of it is in use. A value made
  /// straight from a view counts as a constant without a name.
  Value constant(std::string name, const ConstView& view);
  /// A buffer that each run binds and fills, at a multiple of `alignment`; by default dense and row-major.
  void output(std::string name, const Value& value, const std::optional<TensorDesc>& desc = {},
              int64_t alignment = 1);

  /// Returns its outputs. Kernels run in the order in which they were added, as far as their inputs allow,
  /// and whether or not anything reads their outputs.
  std::vector<Value> kernel(Kernel kernel);

  /// Places tensors that do not overlap in a larger one, and sets the rest to `border`. With `std::nullopt`
  /// the rest may hold anything.
  Value embed(Span<EmbedPart> parts, Ints shape, const std::optional<Scalar>& border = Scalar());

  /// Names the operation that made `value`, for tensors, copies and errors. A value keeps its first name.
  Value label(const Value& value, std::string name, Tags tags = {});

  /// A value to use before the operation that makes it is known, for graphs that arrive in any order.
  Value declare(std::string name, DType dtype, Ints shape);
  void define(const Value& declared, const Value& value);

  /// Throws if the graph has a cycle, or reads a value that is undefined or belongs to another graph.
  Schedule plan(const PlanOptions& options = {}) const;

  struct Impl;
  /// For the library's own use.
  const Impl& impl() const { return *impl_; }

 private:
  std::unique_ptr<Impl> impl_;
};

/// Throws unless `schedule` is right for `graph`. It shares no logic with the planner. Besides ports, bounds,
/// lifetimes and overlaps, which `Graph::plan` has it check every time, it runs the schedule twice on a
/// poisoned arena with stand-in kernels, and compares all that they read with the graph's meaning.
/// `poll` is called as in `PlanOptions`.
RESTRIDE_API void validate(const Graph& graph, const Schedule& schedule,
                           const std::function<void()>& poll = {});

}  // namespace restride
