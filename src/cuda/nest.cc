#include "cuda/nest.h"

#include "cuda/kernel/tables.h"
#include "fuse/form_bands.h"
#include "tensor/shape.h"

namespace restride::cuda {
namespace {

using fuse::Band;

// Copies under this length leave much of a 64-byte memory access to their neighbours.
constexpr int64_t kNarrowBytes = 64;
constexpr int64_t kMostJoinedBytes = 512;

// Moves inner loops into a single copy while they only continue it. A cast needs a tile, and tiles are cut
// along loops, so a long copy with one becomes a loop instead.
void fit_single_copy(Nest& nest) {
  Copy& copy = nest.copies.front();
  Track& source = nest.sources[copy.source];
  Track& target = nest.targets[copy.target];
  while (!nest.extents.empty() && target.strides.back() == nest.written(copy.length) &&
         (source.strides.back() == copy.length || nest.repeats(source))) {
    copy.length *= nest.extents.back();
    for (Dims* by_loop : {&nest.extents, &source.strides, &target.strides}) by_loop->pop_back();
  }
  if (nest.casts.empty() || copy.length <= kNarrowBytes) return;
  const int64_t size = nest.source_type.size();
  nest.extents.push_back(std::exchange(copy.length, size) / size);
  source.strides.push_back(source.is_constant() ? 0 : size);
  target.strides.push_back(nest.written(size));
}

Nest nest_of(Band band) {
  band.simplify_loops();
  Nest nest{{}, {}, {{band.target, {}, {}}}, {}, band.source_type, band.casts};
  for (const auto& stream : band.streams) nest.sources.push_back({stream.place, stream.readable, {}});
  for (const auto& loop : band.loops) {
    nest.extents.push_back(loop.extent);
    nest.targets.front().strides.push_back(loop.dst);
    for (size_t i = 0; i < nest.sources.size(); ++i) nest.sources[i].strides.push_back(loop.src[i]);
  }
  int64_t dst = band.dst;
  for (const auto& segment : band.segments) {
    const int64_t src = band.streams[segment.stream].offset + segment.offset;
    nest.copies.push_back({segment.stream, 0, src, dst, segment.length});
    dst += nest.written(segment.length);
  }
  if (nest.copies.size() == 1) fit_single_copy(nest);
  return nest;
}

// The source bytes that one step of a nest with one source spans.
ByteRange span_of(const Nest& nest) {
  ByteRange span{INT64_MAX, INT64_MIN};
  for (const Copy& copy : nest.copies)
    span = {std::min(span.begin, copy.src), std::max(span.end, copy.src + copy.length)};
  return span;
}

bool is_narrow(const Nest& nest) {
  return nest.sources.size() == 1 && !nest.sources.front().is_constant() && !nest.extents.empty() &&
         span_of(nest).size() < kNarrowBytes;
}

// Equal for nests whose sources move in step.
std::vector<int64_t> gait_of(const Nest& nest) {
  const Track& source = nest.sources.front();
  std::vector<int64_t> gait = {std::to_underlying(source.place.space), source.place.index,
                               source.readable.begin, std::ssize(nest.casts)};
  for (const TypeCode code : nest.casts) gait.push_back(std::to_underlying(code));
  for (const Dims* list : {&nest.extents, &source.strides}) gait.append_range(*list);
  return gait;
}

void join_neighbours(std::vector<Nest>& narrow, std::vector<Nest>& nests) {
  std::vector<std::tuple<std::vector<int64_t>, int64_t, Nest*>> order;
  order.reserve(narrow.size());
  for (Nest& nest : narrow) order.emplace_back(gait_of(nest), span_of(nest).begin, &nest);
  std::ranges::sort(order);

  for (size_t i = 0; i < order.size(); ++i) {
    Nest& next = *std::get<Nest*>(order[i]);
    if (i > 0 && std::get<0>(order[i]) == std::get<0>(order[i - 1])) {
      Nest& joined = nests.back();
      const ByteRange span = span_of(joined);
      if (span_of(next).begin <= span.end + kWord && span.size() < kMostJoinedBytes &&
          joined.targets.size() + 1 < kMaxCursors) {
        for (Copy& copy : next.copies) copy.target = static_cast<int>(joined.targets.size());
        joined.copies.append_range(next.copies);
        joined.targets.push_back(next.targets.front());
        continue;
      }
    }
    nests.push_back(std::move(next));
  }
}

}  // namespace

int64_t Nest::steps() const { return product(extents); }

int64_t Nest::bytes_written() const {
  int64_t length = 0;
  for (const Copy& copy : copies) length += copy.length;
  return written(length) * steps();
}

bool Nest::repeats(const Track& source) const {
  return source.is_constant() && kWord % source_type.size() == 0;
}

Nest Nest::part(size_t first, size_t count) const {
  Nest nest{extents, {}, {}, {}, source_type, casts};
  const auto keep = [](int number, const std::vector<Track>& all, std::vector<Track>& kept, Dims& numbers) {
    const int64_t at = std::find(numbers.begin(), numbers.end(), number) - numbers.begin();
    if (at == std::ssize(kept)) {
      numbers.push_back(number);
      kept.push_back(all[number]);
    }
    return static_cast<int>(at);
  };
  Dims source_numbers;
  Dims target_numbers;
  for (Copy copy : std::span(copies).subspan(first, count)) {
    copy.source = keep(copy.source, sources, nest.sources, source_numbers);
    copy.target = keep(copy.target, targets, nest.targets, target_numbers);
    nest.copies.push_back(copy);
  }
  if (count == 1) fit_single_copy(nest);
  return nest;
}

std::vector<Nest> form_nests(const fuse::Program& program, fuse::Pass pass) {
  std::vector<Band> bands;
  for (fuse::Store& store : pass) form_bands(program, std::move(store), bands);
  std::vector<Nest> nests;
  std::vector<Nest> narrow;
  for (Band& band : bands) {
    Nest nest = nest_of(std::move(band));
    (is_narrow(nest) ? narrow : nests).push_back(std::move(nest));
  }
  join_neighbours(narrow, nests);
  return nests;
}

}  // namespace restride::cuda
