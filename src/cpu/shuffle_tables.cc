#include "cpu/shuffle_tables.h"

#include <bit>

#include "tensor/shape.h"

namespace restride::cpu {
namespace {

constexpr int kMaxUnrolled = Permuter::kMaxUnrolled;

// The bytes of a segment that fall into one column, from `lane` on.
struct Part {
  int stream;
  int lane;
  int length;
  int64_t offset;
};
using Parts = SmallVector<Part, 256>;

bool in_source_order(const Part& a, const Part& b) {
  return std::tie(a.stream, a.offset) < std::tie(b.stream, b.offset);
}

class TableBuilder {
 public:
  TableBuilder(const Band& band, const Permuter& permuter, const fuse::Program& program, Tables& tables)
      : band_(band),
        permuter_(permuter),
        costs_(permuter.costs),
        width_(permuter.width),
        program_(program),
        tables_(tables) {}

  // Cuts the rows into columns. The last of a row overlaps its neighbour instead of being short.
  bool lay_out_columns() {
    tables_.columns.reserve(band_.rows.size() * ceil_div(band_.row_bytes, width_));
    for (int64_t row = 0; row < std::ssize(band_.rows); ++row) {
      const Segment* first = band_.segments.begin();
      int64_t first_at = 0;
      for (int64_t next = 0; next < band_.row_bytes; next += width_) {
        const int64_t at = std::min(next, band_.row_bytes - width_);
        for (; first_at + first->length <= at; ++first) first_at += first->length;
        tables_.columns.push_back({{}, at, static_cast<int>(row), 0});
        if (!add_parts(first, first_at - at, band_.rows[row].src)) return false;
        column_ends_.push_back(static_cast<int>(parts_.size()));
      }
    }
    return true;
  }

  // Returns the kernel and the cycles of one step.
  std::pair<Kernel, double> build(double cycles_to_beat) {
    const int columns = static_cast<int>(tables_.columns.size());
    std::vector<Loads> loads(columns);
    size_t total = 0;
    size_t most = 0;
    for (int c = 0; c < columns; ++c) {
      const std::span<Part> parts = parts_of(c);
      if (!std::ranges::is_sorted(parts, in_source_order)) std::ranges::sort(parts, in_source_order);
      if (!cover(parts, loads[c])) return {};
      total += loads[c].size();
      most = std::max(most, loads[c].size());
      if (columns > kMaxUnrolled && listed_cycles(c + 1, total) >= cycles_to_beat) return {};
    }
    const bool loads_are_whole = !has_short_load_;

    if (columns <= kMaxUnrolled && most <= kMaxUnrolled && total != 0) {
      Parts all = parts_;
      std::ranges::sort(all, in_source_order);
      Loads shared;
      if (cover(all, shared) && !has_short_load_ && shared.size() <= kMaxUnrolled &&
          columns * shared.size() <= 2 * total) {
        for (int c = 0; c < columns; ++c) add_windows(c, shared);
        const auto count = static_cast<double>(shared.size());
        return {permuter_.shared[columns - 1][shared.size() - 1],
                costs_.shared.of(columns, count * columns) + costs_.shared_load * count + stretch_cycles()};
      }
    }

    const bool stands_still = !band_.loops.empty() && band_.common_src(band_.loops.back()) == 0 &&
                              band_.loops.back().extent >= 2 * kMaxUnrolled &&
                              columns <= Permuter::kMaxRepeatedColumns;
    const bool several_streams =
        std::ranges::any_of(parts_, [](const Part& part) { return part.stream != 0; });
    // Tables in registers give every column as many windows as the fullest.
    const bool fits_registers = loads_are_whole && !stands_still && !several_streams && most != 0 &&
                                most <= 2 && columns * most <= 2 * kMaxUnrolled;
    if (fits_registers) {
      const Load filler = std::ranges::max_element(loads, {}, &Loads::size)->front();
      for (Loads& of_column : loads) of_column.resize(most, filler);
    }
    tables_.windows.reserve(fits_registers ? most * columns : total);
    for (int c = 0; c < columns; ++c) add_windows(c, loads[c]);
    const double cycles = listed_cycles(columns, total);
    if (stands_still)
      return {permuter_.repeated,
              0.5 * columns + (cycles + 4) / static_cast<double>(band_.loops.back().extent)};
    if (fits_registers)
      return {permuter_.separate[columns - 1][most - 1],
              costs_.separate.of(columns, static_cast<double>(total)) + stretch_cycles()};
    if (!loads_are_whole) return {permuter_.listed_short, cycles};
    return {several_streams ? permuter_.listed_streams : permuter_.listed, cycles};
  }

 private:
  struct Load {
    int64_t offset;
    int stream;
    int readable;
  };
  using Loads = SmallVector<Load, kMaxUnrolled>;

  int64_t stretch() const { return band_.loops.empty() ? 1 : band_.loops.back().extent; }
  double stretch_cycles() const { return costs_.stretch / static_cast<double>(stretch()); }

  double listed_cycles(int columns, size_t windows) const {
    const auto count = static_cast<double>(windows);
    const int64_t groups = stretch() / Permuter::kMostStepsAtOnce +
                           std::popcount<uint64_t>(stretch() % Permuter::kMostStepsAtOnce);
    // Large tables come from L2.
    const double from_l2 = windows > 128 ? 0.6 * count : 0;
    return costs_.listed.of(columns, count) + from_l2 + stretch_cycles() +
           costs_.reading.of(columns, count) * static_cast<double>(groups) / static_cast<double>(stretch());
  }

  std::span<Part> parts_of(int column) {
    return {parts_.begin() + (column == 0 ? 0 : column_ends_[column - 1]),
            parts_.begin() + column_ends_[column]};
  }

  // `lane` is where the segment starts, which for the first may be before the column does.
  bool add_parts(const Segment* segment, int64_t lane, int64_t row_offset) {
    for (; lane < width_; lane += segment->length, ++segment) {
      const auto begin = static_cast<int>(std::max<int64_t>(lane, 0));
      const auto end = static_cast<int>(std::min(lane + segment->length, width_));
      if (((begin | end) & (permuter_.granule - 1)) != 0) return false;
      const Stream& stream = band_.streams[segment->stream];
      if (stream.is_constant()) {
        const std::string& element = program_.constants[stream.place.index];
        for (int i = begin; i < end; ++i)
          tables_.columns.back().background.bytes[i] = element[(i - lane) % element.size()];
      } else {
        parts_.push_back({segment->stream, begin, end - begin, segment->offset + row_offset + begin - lane});
      }
    }
    return true;
  }

  // The fewest loads that hold all of the sorted parts. None leaves its source at any step of the band.
  bool cover(std::span<const Part> parts, Loads& loads) {
    for (const Part& part : parts) {
      for (int64_t at = part.offset; at < part.offset + part.length;) {
        if (loads.empty() || loads.back().stream != part.stream ||
            at >= loads.back().offset + loads.back().readable) {
          loads.push_back(load_from(part.stream, at));
          if (((at - loads.back().offset) & (permuter_.granule - 1)) != 0) return false;
        }
        // Granules are numbered from the start of a load, so all parts of a stream must be in step.
        if (((part.offset - loads.back().offset) & (permuter_.granule - 1)) != 0) return false;
        at = loads.back().offset + loads.back().readable;
      }
    }
    return true;
  }

  Load load_from(int stream, int64_t offset) {
    const auto [lowest, highest] = band_.travel(stream);
    const int64_t begin = band_.streams[stream].readable.begin - lowest;
    const int64_t end = band_.streams[stream].readable.end - highest;
    const int window = permuter_.window;
    if (end - begin >= window) return {std::min(offset, end - window), stream, window};
    has_short_load_ = true;
    return {offset, stream, static_cast<int>(end - offset)};
  }

  void add_windows(int column, const Loads& loads) {
    const size_t first = tables_.windows.size();
    for (const Load& load : loads)
      tables_.windows.push_back({{}, 0, load.offset, load.stream, load.readable});
    tables_.columns[column].window_count = static_cast<int>(loads.size());
    const std::span<Window> windows = std::span(tables_.windows).subspan(first);

    for (const Part& part : parts_of(column)) {
      int64_t at = part.offset;
      const int64_t end = at + part.length;
      for (Window* window = windows.data(); at < end; ++window) {
        if (window->stream != part.stream || at < window->offset) continue;
        for (; at < std::min(end, window->offset + window->readable); ++at) {
          const int64_t lane = part.lane + at - part.offset;
          window->index.bytes[lane] = static_cast<uint8_t>(at - window->offset);
          window->mask |= uint64_t{1} << lane;
        }
      }
    }
    for (Window& window : windows) permuter_.encode(window);
  }

  const Band& band_;
  const Permuter& permuter_;
  const ShuffleCosts& costs_;
  const int64_t width_;
  const fuse::Program& program_;
  Tables& tables_;
  Parts parts_;
  SmallVector<int, 32> column_ends_;
  bool has_short_load_ = false;
};

}  // namespace

std::optional<Recipe> make_shuffle(const Band& period, const Permuter& permuter, const fuse::Program& program,
                                   double cost_to_beat) {
  Recipe recipe{Family::shuffle, nullptr, {}};
  TableBuilder builder(period, permuter, program, recipe.tables);
  if (!builder.lay_out_columns()) return std::nullopt;
  const auto bytes = static_cast<double>(period.row_bytes * std::ssize(period.rows));
  const auto [kernel, cycles] = builder.build(cost_to_beat * bytes);
  if (kernel == nullptr) return std::nullopt;
  recipe.kernel = kernel;
  recipe.cost = cycles / bytes;
  return recipe;
}

}  // namespace restride::cpu
