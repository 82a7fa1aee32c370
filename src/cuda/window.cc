#include "cuda/window.h"

#include "cuda/kernel/tables.h"
#include "tensor/shape.h"

namespace restride::cuda {
namespace {

struct Stretch {
  int track;
  int64_t begin;
  int64_t length;
  size_t copy;
};

Dims loops_by_stride(const Track& track) {
  Dims loops;
  for (int64_t loop = 0; loop < std::ssize(track.strides); ++loop) {
    if (track.strides[loop] != 0) loops.push_back(loop);
  }
  std::ranges::sort(loops, {}, [&](int64_t loop) { return std::pair(std::abs(track.strides[loop]), -loop); });
  return loops;
}

Side side_of(std::vector<Stretch> stretches, const std::vector<Track>& tracks, int64_t gap, int64_t unit) {
  std::ranges::sort(stretches, {}, [](const Stretch& next) { return std::pair(next.track, next.begin); });
  Side side{{}, std::vector<size_t>(stretches.size())};
  for (const Stretch& next : stretches) {
    const Track& track = tracks[next.track];
    if (side.windows.empty() || side.windows.back().track != &track ||
        next.begin > side.windows.back().begin + side.windows.back().length + gap ||
        (next.begin - side.windows.back().begin) % unit != 0) {
      side.windows.push_back({&track, next.begin, 0, gap, unit, loops_by_stride(track)});
    }
    Window& window = side.windows.back();
    window.length = std::max(window.length, next.begin + next.length - window.begin);
    side.window_of_copy[next.copy] = side.windows.size() - 1;
  }
  return side;
}

}  // namespace

Footprint Window::footprint(const Box& box, const Dims& extents) const {
  Footprint print{length};
  for (const int64_t loop : loops) {
    const int64_t stride = track->strides[loop];
    const int64_t distance = (box[loop] - 1) * std::abs(stride);
    print.reach += distance;
    if (std::abs(stride) <= print.length + gap && stride % unit == 0) {
      if (print.next_loop < 0 && box[loop] < extents[loop]) print.next_loop = loop;
      print.length += distance;
      if (stride < 0) print.low -= distance;
    } else if (box[loop] > 1) {
      print.rows *= box[loop];
      print.row_loops.push_back(loop);
    }
  }
  return print;
}

Side Side::reading(const Nest& nest) {
  std::vector<Stretch> stretches;
  stretches.reserve(nest.copies.size());
  for (const Copy& copy : nest.copies)
    stretches.push_back({copy.source, copy.src, copy.length, stretches.size()});
  return side_of(std::move(stretches), nest.sources, kSectorBytes, nest.unit());
}

Side Side::writing(const Nest& nest) {
  std::vector<Stretch> stretches;
  stretches.reserve(nest.copies.size());
  for (const Copy& copy : nest.copies)
    stretches.push_back({copy.target, copy.dst, nest.written(copy.length), stretches.size()});
  return side_of(std::move(stretches), nest.targets, 0, 1);
}

const Window& Side::principal() const {
  return *std::ranges::max_element(
      windows, {}, [](const Window& window) { return std::pair(window.loops.size(), window.length); });
}

int64_t pitch_of(const Footprint& print) { return round_up(print.length, kWord); }

}  // namespace restride::cuda
