// A planned graph as plain data: where each tensor lies, and the steps to run.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "restride/buffer.h"
#include "restride/graph_kernel.h"
#include "restride/plan.h"

namespace restride {

enum class Memory : uint8_t { arena, fast, input, output, constant };

/// Why the planner could not do without a copy.
enum class CopyReason : uint8_t {
  not_a_view,      ///< no strides describe the result: a gather, a cast, a reshape of a transpose
  strides,         ///< a view exists, but a port's stride rules refuse it
  alignment,       ///< likewise for a port's alignment
  layout,          ///< the two sides have different layouts
  block_boundary,  ///< the cut falls inside a block of a blocked layout
  external,        ///< the data lies in a buffer of the caller's or in a constant, and is needed in another
  placed_already,  ///< the data lies in another tensor: one value twice in a concat, or in two concats
  border,          ///< the border of a pad or an embed, or a constant part
  pins_memory,     ///< a view would keep a far larger buffer alive
  fast_memory,     ///< the producer prefers the fast memory, and the whole alias tree does not fit there
  always_copy,     ///< `PlanOptions::always_copy`
};

/// The enumerator's name: "arena", "not_a_view".
RESTRIDE_API std::string_view to_string(Memory memory);
RESTRIDE_API std::string_view to_string(CopyReason reason);

/// All indices refer to the lists of the same schedule, and -1 means none. A schedule is not changed by
/// running it, so any number of threads can share one.
struct Schedule {
  /// The memory of one alias tree.
  struct Allocation {
    Memory memory = Memory::arena;
    /// Which of `inputs`, `outputs` or `constants`; 0 in the two arenas.
    int index = 0;
    /// Its lowest byte, counted from the base: the start of an arena, or the caller's pointer.
    int64_t offset = 0;
    int64_t size = 0;
    int64_t alignment = 1;
    /// It is live from the start of its first step to the end of its last.
    int first_step = 0;
    int last_step = 0;
  };

  struct Tensor {
    std::string name;
    TensorDesc desc;
    int allocation = -1;
    /// Of its first element, counted from the same base as its allocation's offset.
    int64_t offset = 0;
    /// The tensor whose memory it lies in.
    int parent = -1;
    /// The first and the last step that use it or a tensor inside it.
    int first_step = 0;
    int last_step = 0;
  };

  /// Bytes that one step moves into one tensor, for one reason.
  struct Copy {
    /// The label of the operation that it came from, else that of the nearest one; never empty.
    std::string origin;
    /// "concatenate", "transpose", ...; "copy" if a value only changes its place.
    std::string operation;
    Tags tags;
    CopyReason reason = CopyReason::not_a_view;
    /// The reason as a sentence, with the names and numbers.
    std::string explanation;
    int64_t bytes = 0;
    /// The tensor that it completes.
    int tensor = -1;
    /// In `setup` if `once`, else in `steps`.
    int step = -1;
    bool once = false;
    /// Whether the planner chose it to save memory, and every port would be satisfied without it.
    bool is_optional = false;
  };

  /// A kernel or a move.
  struct Step {
    std::string name;
    /// The kernel's number, or -1 for a move.
    int kernel = -1;
    /// Tensors, in the order of the kernel's ports or of the plan's arguments.
    std::vector<int> inputs;
    std::vector<int> outputs;
    /// A tensor of bytes: the kernel's scratch memory or the plan's workspace.
    int scratch = -1;
    /// For a move.
    std::optional<Plan> plan;
  };

  std::vector<Allocation> allocations;
  std::vector<Tensor> tensors;
  /// Moves that write constant parts. They run once for each arena, before its first run.
  std::vector<Step> setup;
  std::vector<Step> steps;
  std::vector<Copy> copies;

  /// The tensors that the caller binds in each run, in the order in which they were added.
  std::vector<int> inputs;
  std::vector<int> outputs;
  /// The base addresses: the graph's constants, then those that the planner computed from them.
  std::vector<const void*> constants;
  /// Owns the latter.
  std::vector<std::shared_ptr<const Buffer>> folded;
  /// By kernel number.
  std::vector<KernelFunction> kernels;

  /// What moves write in one run.
  int64_t copied_bytes = 0;
  /// The same if each movement operation other than a reshape copied.
  int64_t unplanned_bytes = 0;
  int64_t arena_bytes = 0;
  /// The most that the arena's allocations hold at one step: no packing needs less.
  int64_t peak_live_bytes = 0;
  /// What is used of the fast memory.
  int64_t fast_bytes = 0;
  /// What the start of each arena must be a multiple of.
  int64_t arena_alignment = 1;
};

}  // namespace restride
