#include "fuse/band.h"

namespace restride::fuse {
namespace {

BandLoop scaled(BandLoop loop, int64_t factor) {
  loop.dst *= factor;

  for (int64_t& stride : loop.src) stride *= factor;
  return loop;
}

bool continues(const BandLoop& outer, const BandLoop& inner) {
  if (outer.dst != inner.extent * inner.dst) return false;
  return std::ranges::equal(outer.src, inner.src,
                            [&](int64_t a, int64_t b) { return a == inner.extent * b; });
}

}  // namespace

void Band::append(Segment segment) {
  row_bytes += segment.length;
  if (!segments.empty() && segments.back().stream == segment.stream) {
    Segment& last = segments.back();
    if (streams[segment.stream].is_constant() ? last.length + segment.length <= kPatternBytes
                                              : last.offset + last.length == segment.offset) {
      last.length += segment.length;
      return;
    }
  }
  segments.push_back(segment);
}

void Band::simplify_loops() {
  std::erase_if(loops, [](const BandLoop& loop) { return loop.extent == 1; });
  for (size_t i = loops.size(); i-- > 1;) {
    if (!continues(loops[i - 1], loops[i])) continue;
    loops[i].extent *= loops[i - 1].extent;
    loops.erase(loops.begin() + static_cast<ptrdiff_t>(i - 1));
  }
}

void Band::skip(const BandLoop& loop, int64_t count) {
  dst += count * loop.dst;

  for (size_t stream = 0; stream < streams.size(); ++stream)
    streams[stream].offset += count * loop.src[stream];
}

void Band::split_loop(size_t loop, int64_t factor, std::vector<Band>& leftovers) {
  BandLoop inner = loops[loop];
  if (inner.extent < 2 * factor) factor = inner.extent;
  int64_t parts = inner.extent / factor;
  if (inner.extent % factor != 0) {
    --parts;
    leave_over(loop, parts * factor, inner.extent - parts * factor, leftovers);
  }
  loops[loop] = scaled(inner, factor);
  loops[loop].extent = parts;
  inner.extent = factor;
  loops.insert(loops.begin() + static_cast<ptrdiff_t>(loop + 1), std::move(inner));
}

BandLoop Band::take_inner_part(size_t loop, int64_t factor, std::vector<Band>& leftovers) {
  split_loop(loop, factor, leftovers);
  const auto outer = loops.begin() + static_cast<ptrdiff_t>(loop);
  BandLoop inner = std::move(outer[1]);
  loops.erase(outer->extent == 1 ? outer : outer + 1, outer + 2);
  return inner;
}

void Band::lengthen_rows(int64_t factor, std::vector<Band>& leftovers) {
  repeat_segments(take_inner_part(loops.size() - 1, factor, leftovers));
}

void Band::lengthen_rows_with_overlap(int64_t factor) {
  BandLoop part = loops.back();
  const BandLoop back = scaled(part, factor - part.extent % factor);
  overlap = {back.dst};
  overlap.append(back.src);
  loops.back() = scaled(part, factor);
  loops.back().extent /= factor;
  part.extent = factor;
  repeat_segments(part);
}

void Band::repeat_segments(const BandLoop& part) {
  if (segments.size() == 1 && (streams[0].is_constant() || part.src[0] == row_bytes)) {
    segments[0].length = row_bytes *= part.extent;
    return;
  }
  const Segments period = segments;
  segments.reserve(period.size() * part.extent);
  for (int64_t i = 1; i < part.extent; ++i) {
    for (const Segment& segment : period)
      append({segment.offset + i * part.src[segment.stream], segment.length, segment.stream});
  }
}

void Band::multiply_rows(size_t loop, int64_t factor, std::vector<Band>& leftovers) {
  const BandLoop part = take_inner_part(loop, factor, leftovers);
  const int64_t src = common_src(part).value_or(0);
  row_loops.push_back(part);
  repeat_items(rows, 0, part.extent, [&](Row row, int64_t i) { return row + Row{i * part.dst, i * src}; });
}

Band Band::only_row(const Row& row) const {
  Band band{{target, dst + row.dst, source_type, casts, streams, loops, row_bytes}, segments};
  band.target.index += row.targets;
  for (Stream& stream : band.streams) stream.offset += stream.is_constant() ? 0 : row.src;
  return band;
}

void Band::leave_over(size_t loop, int64_t first, int64_t count, std::vector<Band>& leftovers) const {
  Band& leftover = leftovers.emplace_back(*this);
  leftover.skip(loops[loop], first);
  leftover.loops[loop].extent = count;
  for (const BandLoop& restored : row_loops) {
    const auto is_inner = [&](const BandLoop& other) { return std::abs(other.dst) < std::abs(restored.dst); };
    leftover.loops.insert(std::ranges::find_if(leftover.loops, is_inner), restored);
    leftover.rows.resize(leftover.rows.size() / restored.extent);
  }
  leftover.row_loops.clear();
}

void Band::leave_over_highest_step(size_t loop, std::vector<Band>& leftovers) {
  const bool is_first = loops[loop].src[0] < 0;
  leave_over(loop, is_first ? 0 : loops[loop].extent - 1, 1, leftovers);
  if (is_first) skip(loops[loop], 1);
  --loops[loop].extent;
}

void Band::reverse_loop(size_t loop) {
  skip(loops[loop], loops[loop].extent - 1);
  loops[loop] = scaled(loops[loop], -1);
}

}  // namespace restride::fuse
