// Judges packings. It shares nothing with the solver.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "restride/pack.h"

namespace restride::test {

using Buffers = std::vector<PackBuffer>;

inline bool takes_room(const PackBuffer& buffer) { return buffer.size > 0 && buffer.lower < buffer.upper; }

inline int64_t arena_bytes(const Buffers& buffers, const std::vector<int64_t>& offsets) {
  int64_t bytes = 0;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (takes_room(buffers[i])) bytes = std::max(bytes, offsets.at(i) + buffers[i].size);
  }
  return bytes;
}

/// What is wrong with the packing, or "" if nothing is. Replays the lifetimes against a map of the arena.
inline std::string find_fault(const Buffers& buffers, const std::vector<int64_t>& offsets,
                              std::optional<int64_t> capacity = {}) {
  if (offsets.size() != buffers.size()) return "wrong number of offsets";
  if (capacity && arena_bytes(buffers, offsets) > *capacity) return "over capacity";
  std::vector<std::tuple<int64_t, bool, size_t>> events;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (offsets[i] < 0 || offsets[i] % buffers[i].alignment != 0)
      return "bad offset for " + std::to_string(i);
    if (!takes_room(buffers[i])) continue;
    events.emplace_back(buffers[i].lower, true, i);
    events.emplace_back(buffers[i].upper, false, i);
  }
  std::ranges::sort(events);
  std::map<int64_t, size_t> live_by_end;
  for (const auto& [time, starts, i] : events) {
    const int64_t end = offsets[i] + buffers[i].size;
    if (!starts) {
      live_by_end.erase(end);
      continue;
    }
    const auto next = live_by_end.upper_bound(offsets[i]);
    if (next != live_by_end.end() && offsets[next->second] < end) {
      return std::to_string(i) + " overlaps " + std::to_string(next->second);
    }
    live_by_end[end] = i;
  }
  return "";
}

}  // namespace restride::test
