// The form that the solvers work on: time in sections, sizes padded, independent parts apart.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "restride/pack.h"

namespace restride::packing {

/// Sizes and alignments add up to at most this, so that a few heights can be added without overflow.
inline constexpr int64_t kMaxHeight = int64_t{1} << 61;

inline int64_t round_up(int64_t value, int64_t multiple) {
  const int64_t mask = multiple - 1;
  return (multiple & mask) == 0 ? (value + mask) & ~mask : (value + mask) / multiple * multiple;
}

/// The sections [begin, end). A section is a moment at which the set of live buffers is maximal; what holds
/// in all of these holds at all times.
struct Sections {
  int begin = 0;
  int end = 0;

  int count() const { return end - begin; }
  bool overlaps(Sections other) const { return begin < other.end && other.begin < end; }
  bool contains(Sections other) const { return begin <= other.begin && other.end <= end; }
  Sections hull(Sections other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }
};

struct Item {
  Sections life;
  int64_t size = 0;     ///< Padded to the unit, since no other item can start in the padding.
  int64_t padding = 0;  ///< May lie beyond the capacity.
  int64_t alignment = 1;
  bool keeps_alignment = false;  ///< Whether any other item stays aligned when lifted by `size`.
  size_t buffer = 0;             ///< The position in the caller's list.
};

/// Items that chains of overlaps connect, so that they must be packed together.
struct Part {
  std::vector<Item> items;    ///< By their first section, then longest first.
  std::vector<int64_t> load;  ///< The sizes that are live in each section, summed.
  int64_t peak = 0;           ///< The largest load.
  int64_t unit = 1;           ///< Divides every size and alignment.

  int sections() const { return static_cast<int>(load.size()); }
};

/// An offset for each item of a part.
using Offsets = std::vector<int64_t>;

struct Problem {
  /// Items that are always live and lose nothing by being stacked at the bottom, under all parts.
  std::vector<Item> foundation;
  std::vector<Part> parts;  ///< Highest peak first.
};

/// The result does not depend on the order of the buffers, except among equal ones.
Problem make_problem(Span<PackBuffer> buffers);

/// Where the highest item ends, without its padding.
int64_t height(const Part& part, const Offsets& offsets);

/// The highest that an item can end, with its padding, if it ends within `capacity` without.
int64_t ceiling(const Part& part, int64_t capacity);

/// What a solver places first.
enum class Order { longest, largest_area, largest };
inline constexpr Order kOrders[] = {Order::longest, Order::largest_area, Order::largest};

/// Positive; the highest goes first.
double priority(const Item& item, Order order);

}  // namespace restride::packing
