#include "cpu/footprint.h"

#include "tensor/shape.h"

namespace restride::cpu {

Footprint Footprint::reading(const fuse::Band& band) {
  Footprint print;
  for (const fuse::Segment& segment : band.segments) {
    if (!band.streams[segment.stream].is_constant()) print.stretches_.push_back(segment);
  }
  print.merge();
  for (const fuse::BandLoop& loop : band.row_loops) print.repeat(loop.extent, loop.src);
  return print;
}

Footprint Footprint::writing(const fuse::Band& band) {
  Footprint print;
  print.stretches_.push_back({0, band.written(band.row_bytes), 0});
  for (const fuse::BandLoop& loop : band.row_loops) {
    if (loop.targets == 0) print.repeat(loop.extent, std::span(&loop.dst, 1));
  }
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

int64_t Footprint::lines() const {
  int64_t bytes = 0;
  for (const Stretch& stretch : stretches_) bytes += stretch.length + kLine - 1;
  return ceil_div(bytes, kLine);
}

}  // namespace restride::cpu
