#include "graph/packing/greedy.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "graph/packing/waiting_items.h"

namespace restride::packing {
namespace {

/// The top of what has been placed, as level stretches. Neighbouring stretches differ in height.
class Skyline {
 public:
  explicit Skyline(int sections) : end_(sections, kNone), begin_(sections + 1), height_(sections) {
    add({0, sections}, 0);
  }

  int64_t height(Sections stretch) const { return height_[stretch.begin]; }

  int64_t lower_neighbour(Sections stretch) const {
    const int64_t left = stretch.begin > 0 ? height_[begin_[stretch.begin]] : kMaxHeight;
    const int64_t right = stretch.end < std::ssize(end_) ? height_[stretch.end] : kMaxHeight;
    return std::min(left, right);
  }

  Sections lowest_stretch() {
    for (;; by_height_.pop()) {
      const auto [level, begin] = by_height_.top();
      if (end_[begin] != kNone && height_[begin] == level) return {begin, end_[begin]};
    }
  }

  /// Lifts `range`, which lies within `stretch`, to `level`.
  void lift(Sections stretch, Sections range, int64_t level) {
    const int64_t old_level = height(stretch);
    if (stretch.begin < range.begin) add({stretch.begin, range.begin}, old_level);
    if (range.end < stretch.end) add({range.end, stretch.end}, old_level);
    if (range.end < std::ssize(end_) && height_[range.end] == level) {
      range.end = std::exchange(end_[range.end], kNone);
    }
    if (range.begin > 0 && height_[begin_[range.begin]] == level) {
      end_[range.begin] = kNone;
      range.begin = begin_[range.begin];
    }
    add(range, level);
  }

 private:
  static constexpr int kNone = -1;
  using Entry = std::pair<int64_t, int>;

  void add(Sections stretch, int64_t level) {
    end_[stretch.begin] = stretch.end;
    begin_[stretch.end] = stretch.begin;
    height_[stretch.begin] = level;
    by_height_.emplace(level, stretch.begin);
  }

  std::vector<int> end_;         // of the stretch that begins here
  std::vector<int> begin_;       // of the stretch that ends here
  std::vector<int64_t> height_;  // of the stretch that begins here
  // Entries of stretches that have since changed stay in the heap until they reach its top.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> by_height_;
};

}  // namespace

Offsets pack_greedily(const Part& part, Order order) {
  Offsets offsets(part.items.size());
  WaitingItems waiting(part, order);
  Skyline skyline(part.sections());
  for (size_t placed = 0; placed < offsets.size();) {
    const Sections stretch = skyline.lowest_stretch();
    if (const std::optional<int> index = waiting.take_best_within(stretch)) {
      const Item& item = part.items[*index];
      offsets[*index] = round_up(skyline.height(stretch), item.alignment);
      skyline.lift(stretch, item.life, offsets[*index] + item.size);
      ++placed;
    } else {
      skyline.lift(stretch, stretch, skyline.lower_neighbour(stretch));
    }
  }
  return offsets;
}

}  // namespace restride::packing
