#pragma once

#include <vector>

#include "restride/span.h"

namespace restride::chunks {

struct Axes {
  size_t first;
  size_t end;

  size_t size() const { return end - first; }
  Ints of(Ints values) const { return values.subspan(first, size()); }
};

/// Neighbouring axes of a reshape's operand, and the axes of its result that hold the same elements.
struct AxisGroup {
  Axes from;
  Axes to;
};

/// The smallest such groups, for a value that is not empty. An axis of extent 1 that is not inside a group is
/// in none.
inline std::vector<AxisGroup> axis_groups(Ints from, Ints to) {
  std::vector<AxisGroup> groups;
  for (size_t i = 0, j = 0;;) {
    while (i < from.size() && from[i] == 1) ++i;
    while (j < to.size() && to[j] == 1) ++j;
    if (i == from.size()) return groups;
    const size_t first_from = i, first_to = j;
    for (int64_t taken = from[i++], given = to[j++]; taken != given;) {
      if (taken < given) {
        taken *= from[i++];
      } else {
        given *= to[j++];
      }
    }
    groups.push_back({{first_from, i}, {first_to, j}});
  }
}

}  // namespace restride::chunks
