#include "cpu/siblings.h"

#include <map>

#include "tensor/shape.h"

namespace restride::cpu {
namespace {

// How far a loop may read and still count as rows.
constexpr int64_t kNearBytes = 2048;
// Less in each row does not repay the search.
constexpr int64_t kLeastRowBytes = 2 * kLine;
// The most that the rows of one joined band should span, and how long they should get.
constexpr int64_t kSpanElements = 128, kSpanBytes = 512, kLengthBytes = 256;

struct Sibling {
  Row row;  // from the start of its tensors
  size_t band;
};

bool is_near(const Band& band, const BandLoop& loop) {
  const std::optional<int64_t> stride = band.common_src(loop);
  return stride && loop.extent <= kMaxTileRows && (loop.extent - 1) * std::abs(*stride) < kNearBytes;
}

// The innermost loops that a tile needs for the length of its rows.
size_t loops_for_length(const Band& band) {
  size_t count = 0;
  int64_t length = band.written(band.row_bytes);
  for (auto loop = band.loops.rbegin();
       loop != band.loops.rend() && loop->dst == length && length < kLengthBytes; ++loop, ++count)
    length *= loop->extent;
  return count;
}

// A band's first row, and the loops that make the others.
struct RowSet {
  Band first_row;
  std::vector<BandLoop> near_loops;
};

// Makes innermost loops part of the row while that stays under a line.
Band with_whole_items(Band band) {
  std::vector<Band> none;
  while (band.rows_continue() && band.row_bytes * band.loops.back().extent < kLine)
    band.lengthen_rows(band.loops.back().extent, none);
  return band;
}

std::optional<RowSet> as_rows(const Band& given) {
  if (given.streams[0].is_constant() || given.loops.empty() || given.bytes() < kLeastRowBytes ||
      given.row_bytes > kMaxTileLength * given.source_type.size())
    return std::nullopt;
  const Band band = with_whole_items(given);
  const auto is_long = [&](const Segment& segment) {
    return segment.length >= kLine && !band.streams[segment.stream].is_constant();
  };
  if (std::ranges::any_of(band.segments, is_long)) return std::nullopt;
  RowSet rows{band, {}};
  rows.first_row.loops.clear();
  const size_t free_loops = band.loops.size() - loops_for_length(band);
  for (size_t i = 0; i < band.loops.size(); ++i)
    (i < free_loops && is_near(band, band.loops[i]) ? rows.near_loops : rows.first_row.loops)
        .push_back(band.loops[i]);
  const int64_t row_bytes = rows.first_row.bytes();
  if (row_bytes < kLeastRowBytes || band.bytes() / row_bytes > kMaxTileRows) return std::nullopt;
  return rows;
}

// Equal for rows that differ only in where they start.
std::vector<int64_t> pattern_of(const Band& row) {
  const bool is_output = row.target.space == fuse::Space::output;
  std::vector<int64_t> all{std::to_underlying(row.target.space),
                           is_output ? 0 : row.target.index,
                           std::to_underlying(row.source_type.code()),
                           row.source_type.size(),
                           std::ssize(row.casts),
                           std::ssize(row.streams),
                           std::ssize(row.loops)};
  for (const TypeCode type : row.casts) all.push_back(std::to_underlying(type));
  for (const Stream& stream : row.streams) {
    all.insert(all.end(),
               {std::to_underlying(stream.place.space), stream.place.index, stream.readable.begin,
                stream.readable.end, stream.offset - (stream.is_constant() ? 0 : row.streams[0].offset)});
  }
  for (const BandLoop& loop : row.loops) {
    all.insert(all.end(), {loop.extent, loop.dst});
    all.append_range(loop.src);
  }
  for (const Segment& segment : row.segments)
    all.insert(all.end(), {segment.offset, segment.length, segment.stream});
  return all;
}

Row start_of(const Band& band) { return {band.dst, band.streams[0].offset, band.target.index}; }

void add_rows(const RowSet& rows, size_t band, std::vector<Sibling>& siblings) {
  const size_t first = siblings.size();
  siblings.push_back({start_of(rows.first_row), band});
  for (const BandLoop& loop : rows.near_loops) {
    repeat_items(siblings, first, loop.extent, [&](const Sibling& sibling, int64_t i) {
      return Sibling{sibling.row + Row{i * loop.dst, i * loop.src[0]}, band};
    });
  }
}

// Deals a cluster out evenly, to as many bands as it takes.
void add_joined(const Band& model, std::span<const Sibling> cluster, std::vector<Band>& bands) {
  const int64_t size = model.source_type.size();
  const int64_t span = cluster.back().row.src - cluster.front().row.src + size;
  const int64_t count = ceil_div(span, std::min(kSpanElements * size, kSpanBytes));
  const int64_t span_of_each = round_up(ceil_div(span, count), 16 * size);
  const int64_t most_rows = std::min<int64_t>(kScratchBytes / 2 / model.row_bytes, kMaxTileRows);
  Row first{};
  for (const Sibling& sibling : cluster) {
    if (&sibling != cluster.data() && sibling.row.src - first.src < span_of_each &&
        std::ssize(bands.back().rows) < most_rows) {
      bands.back().rows.push_back(sibling.row - first);
    } else {
      first = sibling.row;
      bands.push_back(model.only_row(first - start_of(model)));
    }
  }
}

// A cluster is siblings with no line between any two. Returns false, having added nothing, unless there are
// as many neighbours from different bands as there are clusters.
bool join(std::span<const RowSet> alike, std::vector<Band>& bands) {
  std::vector<Sibling> siblings;
  for (size_t band = 0; band < alike.size(); ++band) add_rows(alike[band], band, siblings);
  std::ranges::sort(siblings, {}, [](const Sibling& sibling) { return sibling.row.src; });

  const Band& model = alike.front().first_row;
  std::vector<std::span<const Sibling>> clusters;
  size_t neighbours = 0;
  for (size_t first = 0, end = 1; first < siblings.size(); first = end++) {
    for (; end < siblings.size(); ++end) {
      const int64_t gap = siblings[end].row.src - siblings[end - 1].row.src;
      if (gap >= kLine) break;
      if (gap != 0 && siblings[end].band != siblings[end - 1].band) ++neighbours;
    }
    // A loop that steps into the middle of a cluster would make a better side for a tile.
    const int64_t span = siblings[end - 1].row.src - siblings[first].row.src;
    const auto steps_inside = [&](const BandLoop& loop) {
      return loop.src[0] != 0 && std::abs(loop.src[0]) <= span;
    };
    if (std::ranges::any_of(model.loops, steps_inside)) return false;
    clusters.emplace_back(&siblings[first], end - first);
  }
  if (neighbours < clusters.size()) return false;
  for (const std::span<const Sibling> cluster : clusters) add_joined(model, cluster, bands);
  return true;
}

}  // namespace

void join_siblings(std::vector<Band>& bands) {
  if (bands.size() < 2) return;
  struct Kind {
    std::vector<RowSet> rows;
    std::vector<size_t> bands;
  };
  std::map<std::vector<int64_t>, Kind> kinds;
  // Each band may have many rows, so all of them together have a cap.
  int64_t spare_rows = 16 * std::ssize(bands) + 16 * int64_t{kMaxTileRows};
  for (size_t i = 0; i < bands.size() && spare_rows > 0; ++i) {
    std::optional<RowSet> rows = as_rows(bands[i]);
    if (!rows) continue;
    spare_rows -= bands[i].bytes() / rows->first_row.bytes();
    Kind& kind = kinds[pattern_of(rows->first_row)];
    kind.rows.push_back(std::move(*rows));
    kind.bands.push_back(i);
  }
  for (const auto& [key, kind] : kinds) {
    if (kind.bands.size() < 2 || !join(kind.rows, bands)) continue;
    for (const size_t i : kind.bands) bands[i].rows.clear();
  }
  std::erase_if(bands, [](const Band& band) { return band.rows.empty(); });
}

}  // namespace restride::cpu
