#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "graph/packing/problem.h"

namespace restride::packing {

/// A score for each section, and the first section that has the lowest.
class MinTree {
 public:
  static constexpr float kUnscored = std::numeric_limits<float>::infinity();

  explicit MinTree(int sections)
      : leaves_(static_cast<int>(std::bit_ceil(static_cast<unsigned>(sections)))),
        nodes_(2 * static_cast<size_t>(leaves_), kUnscored) {}

  /// `commit` must follow a change.
  float& operator[](int section) { return nodes_[leaves_ + section]; }

  void commit(Sections changed) {
    int first = (leaves_ + changed.begin) / 2;
    int last = (leaves_ + changed.end - 1) / 2;
    for (; first > 0; first /= 2, last /= 2) {
      for (int i = first; i <= last; ++i) nodes_[i] = std::min(nodes_[2 * i], nodes_[2 * i + 1]);
    }
  }

  int lowest() const {
    int i = 1;
    while (i < leaves_) i = 2 * i + (nodes_[2 * i + 1] < nodes_[2 * i]);
    return i - leaves_;
  }

 private:
  int leaves_;
  std::vector<float> nodes_;
};

}  // namespace restride::packing
