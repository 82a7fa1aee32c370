// The size of a graph. The limits keep its numbers within an int, and its planning within minutes.
#pragma once

#include "tensor/fail.h"

namespace restride::graph {

/// Kernels and values. Planning takes a few kilobytes for each.
inline constexpr size_t kMaxNodes = size_t{1} << 21;
/// Inputs and outputs of one kernel. The validator compares each input with each output.
inline constexpr size_t kMaxPorts = size_t{1} << 14;
/// The boxes into which the faces of its parts cut an embed. Staggered parts make many more than they are.
inline constexpr size_t kMaxEmbedCells = size_t{1} << 18;

inline void check_node_count(std::string_view where, size_t count) {
  if (count > kMaxNodes)
    fail(ErrorKind::overflow, where, "a graph may have at most ", kMaxNodes, " kernels and values");
}

}  // namespace restride::graph
