// Chooses the sides of a tile, and makes its tables.
#include <cmath>
#include <functional>
#include <numeric>

#include "cpu/patches.h"
#include "cpu/recipes.h"
#include "cpu/run_tile.h"
#include "cpu/tile_sides.h"

namespace restride::cpu {
namespace {

// Of a set in L1, and those that the source can spare.
constexpr int kWays = 12;
constexpr int kSpareWays = 8;
// A tile with shorter rows makes up for that with more of them.
constexpr int64_t kEnoughRowBytes = 8 * kLine;

// The distance from each item to the next, or 0 if it varies.
template <class Items, class Offset>
int64_t pitch_of(const Items& items, Offset offset) {
  if (items.size() < 2) return 0;
  const auto distance = [&](const auto& a, const auto& b) {
    return std::invoke(offset, b) - std::invoke(offset, a);
  };
  const int64_t pitch = distance(items[0], items[1]);
  const auto differs = [&](const auto& a, const auto& b) { return distance(a, b) != pitch; };
  return std::ranges::adjacent_find(items, differs) == items.end() ? pitch : 0;
}

Tables list_elements(const Band& band, int64_t size) {
  Tables tables;

  tables.offsets.reserve(band.row_bytes / size);
  for (const Segment& segment : band.segments) {
    const int64_t step = band.streams[segment.stream].is_constant() ? 0 : 1;
    for (int64_t at = 0; at < segment.length; at += size) {
      tables.offsets.push_back(segment.offset + at * step);
      if (band.streams.size() > 1) tables.offset_streams.push_back(static_cast<uint8_t>(segment.stream));
    }
  }
  return tables;
}

TileShape shape_of(const Band& band, int64_t size, const Tables& tables) {
  TileShape shape{static_cast<int>(size), static_cast<int>(spanned_elements(band, size)),
                  static_cast<int>(tables.offsets.size())};
  // A stage has the rows in the order of the output, but before any cast and with nothing between them.
  const int64_t row_pitch = pitch_of(band.rows, &Row::dst);
  if (std::abs(row_pitch) == band.written(band.row_bytes) && rows_are_consecutive(band, size) &&
      std::ranges::all_of(band.rows, [](const Row& row) { return row.targets == 0; }))
    shape.row_pitch = row_pitch < 0 ? -band.row_bytes : band.row_bytes;
  const int64_t element_pitch = pitch_of(tables.offsets, std::identity());
  if (band.streams.size() == 1 && element_pitch % size == 0) shape.element_pitch = element_pitch;
  return shape;
}

// Leaves out the steps at which reading that many bytes from each element would pass the end of the source.
bool keep_reads_inside(Band& band, int64_t size, int64_t bytes, std::vector<Band>& leftovers) {
  if (band.streams.size() != 1 || band.loops.empty()) return false;
  const Segment& last =
      *std::ranges::max_element(band.segments, {}, [](const Segment& s) { return s.offset + s.length; });
  const int64_t excess =
      band.travel(0).second + last.offset + last.length - size + bytes - band.streams[0].readable.end;
  if (excess <= 0) return true;
  const auto loop = std::ranges::max_element(
      band.loops, {}, [&](const BandLoop& l) { return std::abs(l.src[0]) >= excess ? l.extent : 0; });
  if (std::abs(loop->src[0]) < excess || loop->extent < 3) return false;
  band.leave_over_highest_step(loop - band.loops.begin(), leftovers);
  return true;
}

// Makes `shape` taller if the patches need that.
std::optional<Patching> cheapest_patching(Choice& choice, TileShape& shape, const Kernels& kernels) {
  const int size = shape.element_size;
  std::optional<Patching> best = choose_patches(shape, kernels, false);
  const auto cycles_to_beat = [&] { return best ? best->cycles : HUGE_VAL; };
  const auto consider = [&](std::optional<Patching> other, int64_t rows_read) {
    if (!other || other->cycles >= cycles_to_beat()) return false;
    if (rows_read > shape.rows && !keep_reads_inside(choice.band, size, rows_read * size, choice.leftovers))
      return false;
    best = std::move(other);
    return true;
  };
  consider(try_interleave(shape, kernels, cycles_to_beat()), shape.rows);
  consider(try_deinterleave(shape, kernels, cycles_to_beat()), shape.element_pitch / size);

  // A few rows may do better by reading on to the end of a lane.
  const TileShape taller{size, static_cast<int>(kLane / size), shape.elements, 0, 0, true};
  if (kLane % size == 0 && shape.rows < taller.rows && 3 * shape.rows > taller.rows &&
      consider(choose_patches(taller, kernels, false), taller.rows))
    shape = taller;
  return best;
}

std::optional<Choice> make_tile(const Band& given, int64_t size, Sides sides, const Kernels& kernels,
                                bool must_bypass) {
  Choice choice{given, {Family::tile, run_tile, {}, must_bypass ? run_bypassing_tile : nullptr}, {}};
  Band& band = choice.band;
  grow_tile(band, size, sides, choice.leftovers);
  const bool needs_stage = !rows_are_consecutive(band, size);
  if (must_bypass && (needs_stage || band.row_bytes % kLine != 0 || !keeps_line_alignment(band)))
    return std::nullopt;

  Tables& tables = choice.recipe.tables = list_elements(band, size);
  TileShape shape = shape_of(band, size, tables);
  shape.finishes_lines = must_bypass || sets_of_rows(band).fullest() > kSpareWays;
  std::optional<Patching> patching =
      must_bypass ? choose_patches(shape, kernels, true) : cheapest_patching(choice, shape, kernels);
  if (!patching) return std::nullopt;
  tables.row_count = shape.rows;
  tables.patches = std::move(patching->patches);
  // A register tile for short rows reads the last element again and again.
  tables.offsets.resize(patching->sources, tables.offsets.back());
  if (band.streams.size() > 1) tables.offset_streams.resize(patching->sources, tables.offset_streams.back());

  const auto row_bytes = static_cast<double>(band.row_bytes);
  choice.recipe.cost = patching->cycles / static_cast<double>(band.rows.size()) / row_bytes +
                       (needs_stage ? 4 / row_bytes + 0.02 : 0);
  return choice;
}

// Tries sides for one band. All of them are empirical: from Zen 5 for vectors of a whole line, and from Zen 3
// for narrower ones, whose processors also have smaller caches.
class TileChooser {
 public:
  TileChooser(const Band& band, int64_t size, const Kernels& kernels)
      : band_(band), size_(size), kernels_(kernels), has_wide_vectors_(kernels.vector_width == kLine) {}

  // Writes few rows, and takes one line from each of many source rows.
  std::optional<Choice> past_cache() const {
    if (!band_.casts.empty()) return std::nullopt;
    if (!has_wide_vectors_) {
      std::optional<Choice> choice = tile({side(8, 4, 4 * kLine), few_rows()}, true);
      return choice && does_without_stage(choice->band) ? choice : std::nullopt;
    }
    std::optional<Choice> choice = tile({side(4, 4, 4 * kLine), few_rows()}, true);
    return choice && crowds(*choice) ? tile({side(2, 16, 2 * kLine), side(4, 16, 128)}, true) : choice;
  }

  std::optional<Choice> from_memory() const {
    const int64_t length = side(has_wide_vectors_ ? 16 : 8, 12, kMaxTileLength);
    if (has_wide_vectors_ && size_ < kLine) {
      std::optional<Choice> flat = tile({length, few_rows(), true});
      if (flat && flat->band.row_bytes >= kEnoughRowBytes && !crowds(*flat)) return flat;
    }
    std::optional<Choice> choice = tile({length, side(4, 12, 128), true});
    // The costs assume data in cache, where plain runs would win.
    if (choice && size_ >= kLine) choice->recipe.cost = 0;
    return choice;
  }

  std::optional<Choice> in_cache() const {
    const int64_t rows = side(4, 16, 64);
    if (band_.casts.empty()) {
      std::optional<Choice> choice = tile({side(4, 16, 128), rows});
      if (!choice || sets_of_rows(choice->band).fullest() <= kWays) return choice;
      const bool collides = rows_collide(choice->band);
      std::optional<Choice> flat = tile({side(8, 16, 512), few_rows()});
      if (flat && !rows_collide(flat->band) && !(collides && segments_collide(flat->band))) return flat;
      if (!collides) return choice;
    }
    // These go through scratch, where longer rows make up for the extra copy.
    return tile({side(8, 16, band_.casts.empty() ? 256 : 128), rows, true});
  }

 private:
  int64_t side(int64_t lines, int64_t least, int64_t most) const {
    return std::clamp(lines * kLine / size_, least, most);
  }
  int64_t few_rows() const { return side(1, 4, kLine); }

  // Prefetched lines that crowd into a few sets evict each other, unless bytes need so many anyway.
  bool crowds(const Choice& choice) const { return size_ > 1 && segments_collide(choice.band); }

  // With narrow vectors, a stage is up to twice as fast if either side crowds into a few sets, or if a large
  // leftover would read the source a second time.
  bool does_without_stage(const Band& tiled) const {
    return sets_of_rows(tiled).fullest() <= 4 && !segments_collide(tiled) &&
           8 * tiled.bytes() >= 7 * band_.bytes();
  }

  std::optional<Choice> tile(Sides sides, bool must_bypass = false) const {
    return make_tile(band_, size_, sides, kernels_, must_bypass);
  }

  const Band& band_;
  int64_t size_;
  const Kernels& kernels_;
  bool has_wide_vectors_;
};

}  // namespace

std::optional<Choice> try_tile(const Band& band, const Setting& setting) {
  int64_t size = 0;
  for (const Segment& segment : band.segments) size = std::gcd(size, segment.length);
  for (const Row& row : band.rows) size = std::gcd(size, row.src);
  // In cache, whole lines need no tile. From memory, every read and write should be several lines long.
  const int64_t largest = setting.residence == Residence::memory ? 8 * kLine : kLine - 1;
  if (size > largest || size % band.source_type.size() != 0 || !can_be_tile(band, size)) return std::nullopt;

  const TileChooser chooser(band, size, setting.kernels);
  if (setting.residence == Residence::cache) return chooser.in_cache();
  if (std::optional<Choice> choice = chooser.past_cache()) return choice;
  return setting.residence == Residence::memory ? chooser.from_memory() : chooser.in_cache();
}

}  // namespace restride::cpu
