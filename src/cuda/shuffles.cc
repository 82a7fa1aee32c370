#include "cuda/shuffles.h"

#include <algorithm>
#include <array>
#include <span>

namespace restride::cuda {
namespace {

struct Group {
  Shuffle step = {};
  ShufflePicks picks = {};
  uint32_t read = 0;
  uint32_t written = 0;

  /// Takes on the lane at `to`, made of units from `offsets`, if there is room.
  bool add(uint16_t to, std::span<const uint16_t> offsets) {
    if (written == Shuffle::kLanes) return false;
    const uint32_t unit = kLane / offsets.size();
    uint32_t count = read;
    uint32_t digits = 0;
    for (uint32_t i = 0; i < offsets.size() && offsets[i] != Sources::kUnused; ++i) {
      const uint16_t lane = offsets[i] - offsets[i] % kLane;
      const auto at = static_cast<uint32_t>(std::find(step.from, step.from + count, lane) - step.from);
      if (at == Shuffle::kLanes) return false;
      if (at == count) step.from[count++] = lane;
      for (uint32_t byte = 0; byte < unit; ++byte)
        digits |= (at * kLane + offsets[i] % kLane + byte) << 4 * (i * unit + byte);
    }
    read = count;
    step.to[written] = to;
    picks.digits[written++] = digits;
    return true;
  }
};

std::vector<Group> group_lanes(const Sources& sources) {
  const size_t per_lane = kLane / sources.unit;
  std::vector<Group> groups(1);
  groups.reserve(sources.offsets.size() / per_lane);
  std::array<uint16_t, kSourceBytes / kLane> last_reader = {};
  for (size_t first = 0; first < sources.offsets.size(); first += per_lane) {
    const auto offsets = std::span(sources.offsets).subspan(first, per_lane);
    if (offsets.front() == Sources::kUnused) continue;
    const auto to = static_cast<uint16_t>(first * sources.unit);
    size_t group = last_reader[offsets.front() / kLane];
    if (!groups[group].add(to, offsets)) {
      if (!groups.back().add(to, offsets)) groups.emplace_back().add(to, offsets);
      group = groups.size() - 1;
    }
    for (const uint16_t lane : std::span(groups[group].step.from, groups[group].read))
      last_reader[lane / kLane] = group;
  }
  return groups;
}

// Neighbours whose lanes lie a multiple of a line apart write them in different orders.
void stagger_writes(std::span<Group> warp, uint32_t lanes) {
  uint32_t taken = 0;  // a bit for each bank that the first instruction writes
  for (Group& group : warp) {
    const auto bank = [&](uint32_t k) { return 1U << group.step.to[k] / kLane % kWarp; };
    uint32_t turn = 0;
    while (turn < lanes && (taken & bank(turn)) != 0) ++turn;
    turn %= lanes;
    std::rotate(group.step.to, group.step.to + turn, group.step.to + lanes);
    std::rotate(group.picks.digits, group.picks.digits + turn, group.picks.digits + lanes);
    taken |= bank(0);
  }
}

}  // namespace

Shuffles::Shuffles(const Sources& sources) {
  std::vector<Group> groups = group_lanes(sources);
  for (const Group& group : groups) {
    lanes_read = std::max(lanes_read, group.read);
    lanes_written = std::max(lanes_written, group.written);
  }
  // Smaller groups repeat their first lanes.
  for (Group& group : groups) {
    std::fill(group.step.from + group.read, std::end(group.step.from), group.step.from[0]);
    std::fill(group.step.to + group.written, std::end(group.step.to), group.step.to[0]);
    std::fill(group.picks.digits + group.written, std::end(group.picks.digits), group.picks.digits[0]);
  }
  for (size_t first = 0; first < groups.size(); first += kWarp)
    stagger_writes(std::span(groups).subspan(first, std::min<size_t>(kWarp, groups.size() - first)),
                   lanes_written);
  for (const Group& group : groups) {
    steps.push_back(group.step);
    picks.push_back(group.picks);
  }
}

}  // namespace restride::cuda
