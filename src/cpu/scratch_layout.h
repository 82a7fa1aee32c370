// Where a kernel puts a batch of steps in a stage's scratch, and how they get from there to the output.
#pragma once

#include "cpu/locality.h"
#include "cpu/recipe.h"

namespace restride::cpu {

/// Scratch has adjacent what the output does: the steps of a row, or else the rows of a step.
struct ScratchLayout {
  struct Write {
    int first_row;
    int writer;   // the same for writes that continue each other
    int64_t dst;  // from that row
    int64_t scratch;
    int64_t bytes;  // of one step
  };

  ScratchLayout() = default;
  /// Each row is written once at each of `copies`. Rows join into writes of up to `longest_write` bytes.
  ScratchLayout(const Walk& walk, const Recipe& recipe, int64_t steps, Ints copies, int64_t longest_write);

  int64_t step = 0;
  std::vector<int64_t> kernel_rows;
  std::vector<Write> writes;
  /// Whether a write can take all steps of a batch at once.
  bool steps_continue = false;
};

}  // namespace restride::cpu
