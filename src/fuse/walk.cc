#include "fuse/walk.h"

namespace restride::fuse {

int64_t Walk::steps() const {
  int64_t count = 1;
  for (const BandLoop& loop : loops) count *= loop.extent;
  return count;
}

int64_t Walk::bytes() const {
  if (overlap.empty()) return steps() * step_bytes();
  return steps() * step_bytes() +
         steps() / loops.back().extent * (loops.back().dst - overlap[0]) * std::ssize(rows);
}

std::optional<int64_t> Walk::common_src(const BandLoop& loop) const {
  std::optional<int64_t> common;
  for (size_t stream = 0; stream < streams.size(); ++stream) {
    if (streams[stream].is_constant()) continue;
    if (common && *common != loop.src[stream]) return std::nullopt;
    common = loop.src[stream];
  }
  return common;
}

std::pair<int64_t, int64_t> Walk::travel(int stream) const {
  int64_t lowest = streams[stream].offset;
  int64_t highest = lowest;
  for (const BandLoop& loop : loops)
    (loop.src[stream] < 0 ? lowest : highest) += (loop.extent - 1) * loop.src[stream];
  if (!overlap.empty()) {
    const int64_t further = loops.back().src[stream] - overlap[1 + stream];
    (further < 0 ? lowest : highest) += further;
  }
  return {lowest, highest};
}

ByteRange Walk::written_range() const {
  ByteRange range{dst, dst};
  for (const Row& row : rows) {
    if (row.targets == 0) range = {std::min(range.begin, dst + row.dst), std::max(range.end, dst + row.dst)};
  }
  range.end += written(row_bytes);
  for (const BandLoop& loop : loops) (loop.dst < 0 ? range.begin : range.end) += (loop.extent - 1) * loop.dst;
  return range;
}

}  // namespace restride::fuse
