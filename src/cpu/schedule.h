#pragma once

#include <string>

#include "cpu/shifts.h"
#include "restride/executor.h"

namespace restride::cpu {

/// One pass, ready to run on any number of threads.
class Schedule {
 public:
  Schedule(const fuse::Program& program, fuse::Pass pass, const Kernels& kernels);

  /// A null executor is the default one.
  void run(const Memory& memory, Executor* executor) const;

  size_t table_bytes() const;
  /// One line: the kernels and their shares of the output.
  std::string describe() const;

 private:
  /// Moves that touch the same memory. They take turns, so that what one has read or half written is still in
  /// cache for the next.
  struct Group {
    size_t first_move;
    size_t end_move;
    int64_t first_work;  // as `Move::work` counts it
    int64_t work;
    int64_t turns;
  };

  void form_groups(Residence residence);
  /// Does the work between two counts. Adjacent ranges never overlap or leave a gap.
  void run_range(const Memory& memory, int64_t begin, int64_t end) const;
  void run_turn(const Memory& memory, const Group& group, int64_t turn) const;

  std::vector<Move> moves_;
  std::vector<Shift> shifts_;  // by move, if there are groups
  SmallVector<Group, 2> groups_;
  int64_t work_ = 0;
  size_t piece_count_ = 0;
  void (*fence_)() = nullptr;  // if anything may bypass the cache
};

}  // namespace restride::cpu
