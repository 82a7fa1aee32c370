#include "cpu/siblings.h"

namespace restride::cpu {
namespace {

// How much further `next` reads, if it is otherwise `band` for the following output.
std::optional<int64_t> sibling_distance(const Band& band, const Band& next) {
  const auto same_loop = [](const BandLoop& a, const BandLoop& b) {
    return a.extent == b.extent && a.dst == b.dst && a.src == b.src;
  };
  const auto same_segment = [](const Segment& a, const Segment& b) {
    return a.offset == b.offset && a.length == b.length;
  };
  if (band.target.space != fuse::Space::output ||
      next.target != fuse::Place{fuse::Space::output, band.target.index + 1} || band.streams.size() != 1 ||
      next.streams.size() != 1 || band.loops.empty()) {
    return std::nullopt;
  }
  const Stream& stream = band.streams[0];
  const int64_t distance = next.streams[0].offset - stream.offset;
  const bool is_alike = next.dst == band.dst && next.streams[0].place == stream.place &&
                        next.streams[0].readable.begin == stream.readable.begin && next.casts == band.casts &&
                        next.source_type == band.source_type &&
                        std::ranges::equal(band.loops, next.loops, same_loop) &&
                        std::ranges::equal(band.segments, next.segments, same_segment);
  if (!is_alike || distance == 0 || std::abs(distance) >= kLine) return std::nullopt;
  return distance;
}

}  // namespace

void join_siblings(std::vector<Band>& bands) {
  size_t kept = 0;
  for (size_t first = 0, end = 0; first < bands.size(); first = end) {
    const auto distance_to = [&](size_t i) {
      return i < bands.size() ? sibling_distance(bands[i - 1], bands[i]) : std::nullopt;
    };
    const std::optional<int64_t> distance = distance_to(first + 1);
    for (end = first + 1; distance && distance_to(end) == distance;) ++end;
    Band& band = bands[first];
    if (distance)
      band.loops.insert(band.loops.begin(), {static_cast<int64_t>(end - first), 0, {*distance}, 1});
    if (kept++ != first) bands[kept - 1] = std::move(band);
  }
  bands.erase(bands.begin() + static_cast<ptrdiff_t>(kept), bands.end());
}

}  // namespace restride::cpu
