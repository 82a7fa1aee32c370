#include "graph/packing/waiting_items.h"

#include <algorithm>
#include <climits>
#include <numeric>
#include <tuple>

namespace restride::packing {

WaitingItems::WaitingItems(const Part& part, Order order) {
  nodes_.reserve(part.items.size());
  for (const Item& item : part.items) {
    nodes_.push_back({item.life, static_cast<int>(nodes_.size()), priority(item, order)});
  }
  // Among equals the earliest goes first. In a graph of repeated blocks, any other choice leaves gaps too
  // short for the next block.
  std::ranges::sort(nodes_, {},
                    [](const Node& node) { return std::tuple(node.priority, -node.life.begin, -node.item); });
  for (size_t rank = 0; rank < nodes_.size(); ++rank) nodes_[rank].priority = static_cast<double>(rank + 1);
  build(0, static_cast<int>(nodes_.size()), true);
}

std::optional<int> WaitingItems::take_best_within(Sections range) {
  const auto count = static_cast<int>(nodes_.size());
  Match best;
  find(0, count, range, best);
  if (best.node < 0) return std::nullopt;
  remove(0, count, best.node);
  return nodes_[best.node].item;
}

void WaitingItems::build(int first, int last, bool split_by_begin) {
  if (first == last) return;
  const int root = std::midpoint(first, last);
  const auto key = [&](const Node& node) {
    return std::tuple(split_by_begin ? node.life.begin : node.life.end, node.item);
  };
  std::nth_element(nodes_.begin() + first, nodes_.begin() + root, nodes_.begin() + last,
                   [&](const Node& a, const Node& b) { return key(a) < key(b); });
  build(first, root, !split_by_begin);
  build(root + 1, last, !split_by_begin);
  summarise(first, last);
}

void WaitingItems::find(int first, int last, Sections range, Match& best) const {
  if (top_priority(first, last) <= best.priority) return;
  const int root = std::midpoint(first, last);
  const Node& node = nodes_[root];
  if (node.latest_begin < range.begin || node.earliest_end > range.end) return;
  if (node.priority > best.priority && range.contains(node.life)) best = {root, node.priority};
  if (top_priority(first, root) >= top_priority(root + 1, last)) {
    find(first, root, range, best);
    find(root + 1, last, range, best);
  } else {
    find(root + 1, last, range, best);
    find(first, root, range, best);
  }
}

void WaitingItems::remove(int first, int last, int node) {
  const int root = std::midpoint(first, last);
  if (node < root) {
    remove(first, root, node);
  } else if (node > root) {
    remove(root + 1, last, node);
  } else {
    nodes_[root].priority = 0;
  }
  summarise(first, last);
}

void WaitingItems::summarise(int first, int last) {
  const int root = std::midpoint(first, last);
  Node& node = nodes_[root];
  const bool waits = node.priority > 0;
  node.latest_begin = waits ? node.life.begin : INT_MIN;
  node.earliest_end = waits ? node.life.end : INT_MAX;
  node.top_priority = node.priority;
  const auto include = [&](int child_first, int child_last) {
    if (child_first == child_last) return;
    const Node& child = nodes_[std::midpoint(child_first, child_last)];
    node.latest_begin = std::max(node.latest_begin, child.latest_begin);
    node.earliest_end = std::min(node.earliest_end, child.earliest_end);
    node.top_priority = std::max(node.top_priority, child.top_priority);
  };
  include(first, root);
  include(root + 1, last);
}

double WaitingItems::top_priority(int first, int last) const {
  return first == last ? 0 : nodes_[std::midpoint(first, last)].top_priority;
}

}  // namespace restride::packing
