#include "restride/pack.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tensor/fail.h"

namespace restride {
namespace {

void check(std::string_view operation, Span<PackBuffer> buffers) {
  int64_t total = 0;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const PackBuffer& b = buffers[i];
    if (b.size < 0) fail(operation, "buffer ", i, " has the negative size ", b.size);
    if (b.upper < b.lower) fail(operation, "buffer ", i, " has upper ", b.upper, " below lower ", b.lower);
    if (b.alignment < 1) fail(operation, "buffer ", i, " has alignment ", b.alignment, "; the least is 1");
    if (__builtin_add_overflow(total, b.size, &total) || __builtin_add_overflow(total, b.alignment, &total)) {
      fail(ErrorKind::overflow, operation, "the sizes up to buffer ", i, " add up to more than 63 bits");
    }
  }
}

}  // namespace

int64_t peak_live_bytes(Span<PackBuffer> buffers) {
  check("peak_live_bytes", buffers);
  std::vector<std::pair<int64_t, int64_t>> changes;
  for (const PackBuffer& b : buffers) {
    changes.emplace_back(b.lower, b.size);
    changes.emplace_back(b.upper, -b.size);
  }
  std::sort(changes.begin(), changes.end());
  int64_t live = 0, peak = 0;
  for (auto [time, change] : changes) peak = std::max(peak, live += change);
  return peak;
}

std::vector<int64_t> pack(Span<PackBuffer> buffers, const PackOptions& options) {
  check("pack", buffers);
  std::vector<size_t> order(buffers.size()), by_offset;
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return buffers[a].size > buffers[b].size; });
  std::vector<int64_t> offsets(buffers.size());
  for (size_t i : order) {
    const PackBuffer& b = buffers[i];
    if (b.size == 0 || b.lower == b.upper) continue;
    int64_t& offset = offsets[i];
    for (size_t j : by_offset) {
      if (offsets[j] >= offset + b.size) break;
      if (buffers[j].upper <= b.lower || b.upper <= buffers[j].lower) continue;
      offset = std::max(offset, (offsets[j] + buffers[j].size + b.alignment - 1) / b.alignment * b.alignment);
    }
    if (options.capacity && offset + b.size > *options.capacity) {
      fail("pack", "found no packing within the capacity of ", *options.capacity, " bytes");
    }
    by_offset.insert(std::partition_point(by_offset.begin(), by_offset.end(),
                                          [&](size_t j) { return offsets[j] <= offset; }),
                     i);
  }
  return offsets;
}

}  // namespace restride
