// When each of several moves that take turns is at work.
#pragma once

#include "cpu/move.h"

namespace restride::cpu {

/// A part of the work of all the moves, during which one of them does its steps at an even pace.
struct Shift {
  int64_t begin;
  int64_t end;
};

/// Shifts in which the moves together pass through each output once. A thread's share of the work is then a
/// few long stretches, and its core's prefetchers seldom take lines that another core is writing.
std::vector<Shift> shifts_in_output_order(std::span<const Move> moves, int64_t work);

}  // namespace restride::cpu
