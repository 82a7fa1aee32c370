// The state of the search: a packing built from the bottom up, with every change reversible.
#pragma once

#include <optional>
#include <vector>

#include "graph/packing/problem.h"

namespace restride::packing {

/// An item that was tried at some height and failed is *postponed*: it may go higher only on top of an item
/// that sticks out of its life. Otherwise the two could change places, and that packing was already refuted.
enum class Status : uint8_t { ready, postponed, placed };

/// A dead end. It depends on the state of `reason` alone, and showed in `culprit`.
struct Conflict {
  Sections reason;
  Sections culprit;
};

class PartialPacking {
 public:
  PartialPacking(const Part& part, int64_t capacity);

  bool complete() const { return unplaced_ == 0; }
  int unplaced() const { return unplaced_; }
  const Offsets& offsets() const { return offsets_; }
  Status status(int item) const { return status_[item]; }

  /// Nothing more can go below this height in the section.
  int64_t floor(int section) const { return floor_[section]; }
  /// The sizes of the section's unplaced items, summed.
  int64_t load(int section) const { return load_[section]; }
  /// Whether the section's unplaced items still fit if the lowest starts at `level`.
  bool fits_above(int section, int64_t level) const { return level + load_[section] <= ceiling_; }
  /// Whether the item ends within the capacity if it starts at `offset`.
  bool fits_at(int item, int64_t offset) const;

  /// Whether an unplaced item lives both before and after the start of `section`.
  bool joined(int section) const { return crossing_[section] > 0; }
  /// `range` and the sections next to it that it is joined to.
  Sections with_walls(Sections range) const {
    return {range.begin - joined(range.begin), range.end + joined(range.end)};
  }
  /// The lower floor of those two sections, or kMaxHeight if there is neither.
  int64_t wall_height(Sections range) const;
  /// The joined sections around `section` that have its floor.
  Sections stretch_at(int section) const;
  /// The items from this one on begin at `section` or later.
  int first_item_from(int section) const { return first_item_[section]; }

  /// Puts the item on its floor, which must be level, and readies the postponed items that it sticks out of.
  void place(int item);
  void postpone(int item);
  void set_floor(Sections range, int64_t level);
  // Changes are undone in the opposite order.
  void undo_place(int item);
  void undo_postpone(int item);

  /// Whether a postponed item could ever become ready again.
  bool can_postpone(int item) const;

  /// Looks for a basin beside a newly placed item that has lost more room than it can spare.
  std::optional<Conflict> find_starved_basin(int item);

  /// The sections and items visited so far: a clock that runs the same on every machine.
  int64_t work() const { return work_; }
  void add_work(int64_t amount) { work_ += amount; }

 private:
  /// Whether the item can move down past any items that its life contains.
  bool can_sink(const Item& item) const;
  /// Whether enough of the item is padding for it to end at the ceiling.
  bool reaches_ceiling(const Item& item) const { return ceiling_ - item.padding <= capacity_; }
  template <bool Leftward>
  std::optional<Conflict> find_starved_basin(int wall);

  const Part& part_;
  const int64_t capacity_;
  const int64_t ceiling_;  // the capacity and the most padding that can stick out
  bool all_reach_ceiling_ = true;
  std::vector<int> first_item_;
  std::vector<int> by_end_;        // the items in the order of their last sections
  std::vector<int> first_ending_;  // where in `by_end_` those that end here or later start

  int unplaced_;
  Offsets offsets_;
  std::vector<Status> status_;
  std::vector<int64_t> floor_;
  std::vector<int64_t> load_;
  std::vector<int> crossing_;
  std::vector<int> postponed_;  // including those that have been readied since
  struct Readied {
    int item;
    int by;
  };
  std::vector<Readied> readied_;
  int64_t work_ = 0;
};

}  // namespace restride::packing
