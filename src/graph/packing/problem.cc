#include "graph/packing/problem.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace restride::packing {
namespace {

std::vector<Item> items_that_take_room(Span<PackBuffer> buffers) {
  std::vector<Item> items;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const PackBuffer& buffer = buffers[i];
    if (buffer.size == 0 || buffer.lower == buffer.upper) continue;
    items.push_back({.life = {}, .size = buffer.size, .alignment = buffer.alignment, .buffer = i});
  }
  return items;
}

/// Sets each item's life and returns the number of sections. One lies wherever an end follows a start.
int assign_sections(Span<PackBuffer> buffers, std::vector<Item>& items) {
  struct Event {
    int64_t time;
    bool starts;
    Item* item;
  };
  std::vector<Event> events;
  events.reserve(2 * items.size());
  for (Item& item : items) {
    events.push_back({buffers[item.buffer].lower, true, &item});
    events.push_back({buffers[item.buffer].upper, false, &item});
  }
  std::sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.time, a.starts) < std::tie(b.time, b.starts);
  });
  int sections = 0;
  bool after_start = false;
  for (const Event& event : events) {
    if (after_start && !event.starts) ++sections;
    (event.starts ? event.item->life.begin : event.item->life.end) = sections;
    after_start = event.starts;
  }
  return sections;
}

/// Pads the sizes to the greatest common divisor of the alignments, and returns that.
int64_t pad_sizes(std::vector<Item>& items) {
  int64_t unit = 0;
  int64_t common_multiple = 1;
  bool has_common_multiple = true;
  for (const Item& item : items) {
    unit = std::gcd(unit, item.alignment);
    if (!has_common_multiple) continue;
    const int64_t factor = item.alignment / std::gcd(common_multiple, item.alignment);
    has_common_multiple = !__builtin_mul_overflow(common_multiple, factor, &common_multiple);
  }
  for (Item& item : items) {
    item.padding = round_up(item.size, unit) - item.size;
    item.size += item.padding;
    item.keeps_alignment = has_common_multiple && item.size % common_multiple == 0;
  }
  return unit;
}

Part make_part(std::span<const Item> items, Sections range, int64_t unit) {
  Part part{.items = {items.begin(), items.end()}, .load = std::vector<int64_t>(range.count()), .unit = unit};
  for (Item& item : part.items) {
    item.life = {item.life.begin - range.begin, item.life.end - range.begin};
    part.load[item.life.begin] += item.size;
    if (item.life.end < range.count()) part.load[item.life.end] -= item.size;
  }
  std::partial_sum(part.load.begin(), part.load.end(), part.load.begin());
  part.peak = *std::max_element(part.load.begin(), part.load.end());
  return part;
}

}  // namespace

Problem make_problem(Span<PackBuffer> buffers) {
  std::vector<Item> items = items_that_take_room(buffers);
  const int sections = assign_sections(buffers, items);
  const int64_t unit = pad_sizes(items);
  std::sort(items.begin(), items.end(), [](const Item& a, const Item& b) {
    return std::tie(a.life.begin, b.life.end, b.size, b.alignment, a.padding, a.buffer) <
           std::tie(b.life.begin, a.life.end, a.size, a.alignment, b.padding, b.buffer);
  });

  // An item with padding may have to be on top, where the padding can stick out.
  const auto rest = std::stable_partition(items.begin(), items.end(), [&](const Item& item) {
    return item.life.count() == sections && item.keeps_alignment && item.padding == 0;
  });
  Problem problem{.foundation = {items.begin(), rest}, .parts = {}};
  for (auto first = rest, last = rest; first != items.end(); first = last) {
    Sections range = first->life;
    for (; last != items.end() && last->life.overlaps(range); ++last) {
      range.end = std::max(range.end, last->life.end);
    }
    problem.parts.push_back(make_part({first, last}, range, unit));
  }
  std::stable_sort(problem.parts.begin(), problem.parts.end(),
                   [](const Part& a, const Part& b) { return a.peak > b.peak; });
  return problem;
}

int64_t height(const Part& part, const Offsets& offsets) {
  int64_t highest = 0;
  for (size_t i = 0; i < offsets.size(); ++i) {
    highest = std::max(highest, offsets[i] + part.items[i].size - part.items[i].padding);
  }
  return highest;
}

int64_t ceiling(const Part& part, int64_t capacity) {
  int64_t padding = 0;
  for (const Item& item : part.items) padding = std::max(padding, item.padding);
  return (capacity + padding) / part.unit * part.unit;
}

double priority(const Item& item, Order order) {
  const double length = item.life.count();
  const auto size = static_cast<double>(item.size);
  // The fractions break ties.
  switch (order) {
    case Order::longest: return length + size / (size + 1024);
    case Order::largest: return size + length / (length + 1);
    case Order::largest_area: break;
  }
  return length * size;
}

}  // namespace restride::packing
