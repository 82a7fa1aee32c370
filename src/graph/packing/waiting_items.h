#pragma once

#include <optional>
#include <vector>

#include "graph/packing/problem.h"

namespace restride::packing {

/// The items that the greedy packer has yet to place, as a k-d tree over the two ends of their lives. Taking
/// one costs O(sqrt n) at worst, however many are live at once.
class WaitingItems {
 public:
  WaitingItems(const Part& part, Order order);

  /// Removes and returns the item of highest priority whose life lies within `range`.
  std::optional<int> take_best_within(Sections range);

 private:
  /// The subtree over the nodes [first, last) has its root in the middle. A priority of 0 means none.
  struct Node {
    Sections life;
    int item;
    double priority;
    // Over the items that still wait in the subtree:
    int latest_begin = 0;
    int earliest_end = 0;
    double top_priority = 0;
  };
  struct Match {
    int node = -1;
    double priority = 0;
  };

  // These recurse as deep as the tree is, which is log2(n).
  void build(int first, int last, bool split_by_begin);
  void find(int first, int last, Sections range, Match& best) const;
  void remove(int first, int last, int node);

  void summarise(int first, int last);
  double top_priority(int first, int last) const;

  std::vector<Node> nodes_;
};

}  // namespace restride::packing
