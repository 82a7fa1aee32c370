#include "cpu/footprint.h"

#include "tensor/shape.h"

namespace restride::cpu {

Footprint Footprint::reading(const fuse::Band& band) {
  // No line lies between one row and the next.
  const auto [low, high] = std::ranges::minmax(band.rows, {}, &fuse::Row::src);
  Footprint print;
  for (const auto [offset, length, stream] : band.segments) {
    if (!band.streams[stream].is_constant())
      print.stretches_.push_back({offset + low.src, length + high.src - low.src, stream});
  }
  print.merge();
  return print;
}

Footprint Footprint::writing(const fuse::Walk& walk) {
  Footprint print;
  for (const fuse::Row& row : walk.rows) {
    if (row.targets == 0) print.stretches_.push_back({row.dst, walk.written(walk.row_bytes), 0});
  }
  print.merge();
  return print;
}

void Footprint::repeat(int64_t count, Ints strides) {
  const size_t before = stretches_.size();
  for (size_t i = 0; i < before; ++i) {
    const Stretch first = stretches_[i];
    const int64_t stride = strides[first.stream];
    if (std::abs(stride) < first.length + kLine) {
      stretches_[i].offset += std::min<int64_t>((count - 1) * stride, 0);
      stretches_[i].length += (count - 1) * std::abs(stride);
      continue;
    }
    for (int64_t step = 1; step < count; ++step)
      stretches_.push_back({first.offset + step * stride, first.length, first.stream});
  }
  merge();
}

void Footprint::merge() {
  const auto place = [](const Stretch& stretch) { return std::pair(stretch.stream, stretch.offset); };
  if (!std::ranges::is_sorted(stretches_, {}, place)) std::ranges::sort(stretches_, {}, place);
  size_t kept = 0;
  for (const Stretch& next : stretches_) {
    Stretch& last = stretches_[kept == 0 ? 0 : kept - 1];
    if (kept == 0 || next.stream != last.stream || next.offset >= last.offset + last.length + kLine) {
      stretches_[kept++] = next;
    } else {
      last.length = std::max(last.length, next.offset + next.length - last.offset);
    }
  }
  stretches_.resize(kept);
}

void Footprint::list_lines(int first_stream, std::vector<LineGroup>& groups) const {
  // The hardware follows a longer stretch by itself.
  constexpr int64_t kLongestListed = 64 << 10;
  int filled = LineGroup::kSize;
  const auto add = [&](int stream, int64_t offset) {
    if (!std::in_range<int32_t>(offset)) return;
    if (filled == LineGroup::kSize || groups.back().stream != stream) {
      groups.push_back({stream, {}});
      filled = 0;
    }
    std::ranges::fill(std::span(groups.back().offsets).subspan(filled++), static_cast<int32_t>(offset));
  };
  for (const Stretch& stretch : stretches_) {
    const int64_t last = stretch.offset + std::min(stretch.length, kLongestListed) - 1;
    for (int64_t at = stretch.offset; at < last + kLine; at += kLine)
      add(first_stream + stretch.stream, std::min(at, last));
  }
}

int64_t Footprint::lines() const {
  int64_t bytes = 0;
  for (const Stretch& stretch : stretches_) bytes += stretch.length + kLine - 1;
  return ceil_div(bytes, kLine);
}

}  // namespace restride::cpu
