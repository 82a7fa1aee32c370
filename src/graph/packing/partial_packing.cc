#include "graph/packing/partial_packing.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace restride::packing {
namespace {

// Wider basins seldom starve, and checking them would make a step's cost grow with the problem. Empirical.
constexpr int kWidestBasin = 64;

}  // namespace

PartialPacking::PartialPacking(const Part& part, int64_t capacity)
    : part_(part),
      capacity_(capacity),
      ceiling_(ceiling(part, capacity)),
      first_item_(part.sections() + 1),
      by_end_(part.items.size()),
      first_ending_(part.sections() + 2),
      unplaced_(static_cast<int>(part.items.size())),
      offsets_(part.items.size()),
      status_(part.items.size(), Status::ready),
      floor_(part.sections()),
      load_(part.load),
      crossing_(part.sections() + 1) {
  for (const Item& item : part.items) {
    all_reach_ceiling_ &= reaches_ceiling(item);
    ++first_item_[item.life.begin + 1];
    ++first_ending_[item.life.end];
    ++crossing_[item.life.begin + 1];
    --crossing_[item.life.end];
  }
  for (std::vector<int>* counts : {&first_item_, &first_ending_, &crossing_}) {
    std::partial_sum(counts->begin(), counts->end(), counts->begin());
  }
  for (int i = 0; i < unplaced_; ++i) by_end_[--first_ending_[part.items[i].life.end]] = i;
}

bool PartialPacking::fits_at(int item, int64_t offset) const {
  return offset + part_.items[item].size - part_.items[item].padding <= capacity_;
}

int64_t PartialPacking::wall_height(Sections range) const {
  return std::min(joined(range.begin) ? floor_[range.begin - 1] : kMaxHeight,
                  joined(range.end) ? floor_[range.end] : kMaxHeight);
}

Sections PartialPacking::stretch_at(int section) const {
  Sections stretch{section, section + 1};
  while (joined(stretch.begin) && floor_[stretch.begin - 1] == floor_[section]) --stretch.begin;
  while (joined(stretch.end) && floor_[stretch.end] == floor_[section]) ++stretch.end;
  return stretch;
}

bool PartialPacking::can_sink(const Item& item) const {
  // Had it been on top with its padding sticking out, the item that takes its place must manage that too.
  return item.keeps_alignment && (all_reach_ceiling_ || !reaches_ceiling(item));
}

bool PartialPacking::can_postpone(int item) const {
  const Item& it = part_.items[item];
  return joined(it.life.begin) || joined(it.life.end) || !can_sink(it);
}

void PartialPacking::place(int item) {
  const Sections life = part_.items[item].life;
  const int64_t size = part_.items[item].size;
  offsets_[item] = floor_[life.begin];
  status_[item] = Status::placed;
  --unplaced_;
  for (int s = life.begin; s < life.end; ++s) {
    floor_[s] += size;
    load_[s] -= size;
    crossing_[s] -= s > life.begin;
  }
  for (const int other : postponed_) {
    const Item& above = part_.items[other];
    if (status_[other] != Status::postponed || !above.life.overlaps(life)) continue;
    if (above.life.contains(life) && can_sink(above)) continue;
    status_[other] = Status::ready;
    readied_.push_back({.item = other, .by = item});
  }
  work_ += life.count() + std::ssize(postponed_);
}

void PartialPacking::undo_place(int item) {
  const Sections life = part_.items[item].life;
  const int64_t size = part_.items[item].size;
  status_[item] = Status::ready;
  ++unplaced_;
  for (int s = life.begin; s < life.end; ++s) {
    floor_[s] -= size;
    load_[s] += size;
    crossing_[s] += s > life.begin;
  }
  for (; !readied_.empty() && readied_.back().by == item; readied_.pop_back()) {
    status_[readied_.back().item] = Status::postponed;
  }
}

void PartialPacking::postpone(int item) {
  status_[item] = Status::postponed;
  postponed_.push_back(item);
}

void PartialPacking::undo_postpone(int item) {
  status_[item] = Status::ready;
  postponed_.pop_back();
}

void PartialPacking::set_floor(Sections range, int64_t level) {
  std::fill(floor_.begin() + range.begin, floor_.begin() + range.end, level);
}

std::optional<Conflict> PartialPacking::find_starved_basin(int item) {
  const Sections life = part_.items[item].life;
  if (const auto conflict = find_starved_basin<true>(life.begin)) return conflict;
  return find_starved_basin<false>(life.end - 1);
}

// Only the items that live within a basin can go below its rim, so all others must fit above the rim. This
// checks each basin that has `wall` on one side, from the smallest outwards.
template <bool Leftward>
std::optional<Conflict> PartialPacking::find_starved_basin(int wall) {
  const auto section_at = [&](int distance) { return Leftward ? wall - 1 - distance : wall + 1 + distance; };
  const auto reachable = [&](int distance) { return joined(section_at(distance) + Leftward); };
  // The sizes that live within the basin, as differences from the far side towards the wall.
  std::array<int64_t, kWidestBasin> change;

  for (int width = 0; reachable(width) && floor_[section_at(width)] < floor_[wall];) {
    for (const int64_t level = floor_[section_at(width)];
         reachable(width) && floor_[section_at(width)] <= level; ++width) {
      if (width == kWidestBasin) return std::nullopt;
      const int section = section_at(width);
      const int first = Leftward ? first_item_[section] : first_ending_[section + 1];
      const int last = Leftward ? first_item_[section + 1] : first_ending_[section + 2];
      change[width] = 0;
      for (int i = first; i < last; ++i) {
        const int index = Leftward ? i : by_end_[i];
        const Item& item = part_.items[index];
        const int beyond = width - item.life.count();
        if (status_[index] == Status::placed || beyond < -1) continue;
        change[width] += item.size;
        if (beyond >= 0) change[beyond] -= item.size;
      }
      work_ += 1 + last - first;
    }

    const Sections basin = Leftward ? Sections{wall - width, wall} : Sections{wall + 1, wall + 1 + width};
    const int64_t rim = wall_height(basin);
    int64_t within = 0;
    for (int distance = width - 1; distance >= 0; --distance) {
      within += change[distance];
      const int section = section_at(distance);
      if (!fits_above(section, rim - within)) return Conflict{with_walls(basin), {section, section + 1}};
    }
    work_ += width;
  }
  return std::nullopt;
}

}  // namespace restride::packing
