#include <bit>
#include <ranges>

#include "cuda/jobs.h"
#include "cuda/reorder_table.h"
#include "tensor/shape.h"

namespace restride::cuda {
namespace {

constexpr int64_t kShortRowBytes = 1024;

Number number_of(TypeCode code) {
  switch (code) {
    case TypeCode::i8: return Number::i8;
    case TypeCode::i16: return Number::i16;
    case TypeCode::i32: return Number::i32;
    case TypeCode::u8: return Number::u8;
    case TypeCode::u16: return Number::u16;
    case TypeCode::u32: return Number::u32;
    case TypeCode::f16: return Number::f16;
    case TypeCode::bf16: return Number::bf16;
    case TypeCode::f32: return Number::f32;
    case TypeCode::f64: return Number::f64;
    default: return Number::none;
  }
}

Casts packed_casts(const Nest& nest) {
  if (nest.casts.empty()) return {0};
  uint64_t packed = 0;
  for (const TypeCode code : nest.casts | std::views::reverse)
    packed = (packed | static_cast<uint64_t>(number_of(code))) << 4;
  return {packed | static_cast<uint64_t>(number_of(nest.source_type.code()))};
}

// Where a window lies in shared memory, from the start of its side.
struct Staged {
  int64_t begin;
  Dims strides;
};

class StagedJobWriter {
 public:
  StagedJobWriter(const Nest& nest, const Side& reads, const Side& writes, const Box& box,
                  TableWriter& tables)
      : nest_(nest), reads_(reads), writes_(writes), box_(box), tables_(tables) {}

  WrittenTiles write() {
    std::vector<Staged> sources;
    std::vector<Staged> targets;
    const bool in_lines = fits_in_lines();
    for (const Window& window : reads_.windows) sources.push_back(stage_source(window, in_lines));
    for (const Window& window : writes_.windows) targets.push_back(stage_target(window));

    std::vector<StagedJob> jobs(1);
    StagedJob& job = jobs.front();
    job.family = Family::staged;
    job.cursor_count = origins_.size();
    job.origins = tables_.add(origins_);
    job.stores = tables_.add_list(stores_);
    job.edges = tables_.add_list(edges_);
    job.casts = packed_casts(nest_);
    const Banks banks = write_reorder(pieces_between(sources, targets), target_bytes_, job, tables_);
    for (Chunk& load : loads_) load.staged = banks.place(load.staged);
    job.loads = tables_.add_list(loads_);
    const int64_t tiles = write_loops(job);
    return {{tables_.add(jobs), tiles}, job.reorder};
  }

 private:
  // Banks are shared out line by line, which works best if every row starts one, or an even part of one.
  static int64_t pitch_in_lines(const Footprint& read) {
    const int64_t pitch = pitch_of(read);
    return pitch < kLine ? static_cast<int64_t>(std::bit_ceil<uint64_t>(pitch)) : round_up(pitch, kLine);
  }

  bool fits_in_lines() const {
    int64_t bytes = 0;
    for (const Window& window : reads_.windows) {
      const Footprint print = window.footprint(box_, nest_.extents);
      bytes += print.rows * pitch_in_lines(print);
    }
    return bytes <= kSourceBytes;
  }

  // Lays the rows out `pitch` apart, and returns their offsets in the tensor. They follow each other as they
  // do on the other side, so that a transpose is one matrix however many axes its sides have.
  std::vector<int64_t> order_rows(const Window& window, Dims row_loops, const Window& other, int64_t pitch,
                                  Staged& staged) const {
    std::ranges::sort(row_loops, {}, [&](int64_t loop) { return std::abs(other.track->strides[loop]); });
    std::vector<int64_t> rows = {0};
    for (const int64_t loop : row_loops) {
      const int64_t inner = std::ssize(rows);
      int64_t stride = window.track->strides[loop];
      staged.strides[loop] = inner * pitch;
      if (other.track->strides[loop] < 0) {
        for (int64_t& row : rows) row += (box_[loop] - 1) * stride;
        staged.begin += (box_[loop] - 1) * inner * pitch;
        staged.strides[loop] = -inner * pitch;
        stride = -stride;
      }
      for (int64_t i = inner; i < inner * box_[loop]; ++i) rows.push_back(rows[i - inner] + stride);
    }
    return rows;
  }

  // For the cursor that was added last.
  Chunk chunk(int64_t offset, int64_t staged, int64_t length) const {
    return {static_cast<uint32_t>(offset), static_cast<uint16_t>(staged),
            static_cast<uint8_t>(origins_.size() - 1), static_cast<uint8_t>(length)};
  }

  Staged stage_source(const Window& window, bool in_lines) {
    const Footprint print = window.footprint(box_, nest_.extents);
    const int64_t pitch = in_lines ? pitch_in_lines(print) : pitch_of(print);
    Staged staged{std::ssize(loads_) * kWord - print.low, window.track->strides};
    const std::vector<int64_t> rows = order_rows(window, print.row_loops, writes_.principal(), pitch, staged);
    const int64_t lowest = std::ranges::min(rows);
    origins_.push_back(tables_.origin(*window.track, window.begin + print.low + lowest, window.length));
    origins_.back().tile_span = window.length + print.reach;
    for (const int64_t row : rows) {
      origins_.back().misalignment |= (row - lowest) % kWord;
      for (int64_t place = 0; place < pitch; place += kWord) {
        const int64_t at = std::min(place, pitch_of(print) - kWord);  // padding repeats the last word
        loads_.push_back(chunk(row - lowest + at, std::ssize(loads_) * kWord,
                               std::min<int64_t>(print.length - at, kWord)));
      }
    }
    return staged;
  }

  Staged stage_target(const Window& window) {
    const Footprint print = window.footprint(box_, nest_.extents);
    const int64_t pitch = pitch_of(print);
    const int64_t edge_length = std::min<int64_t>(print.length, kWord);
    origins_.push_back(tables_.origin(*window.track, window.begin, 0));
    Staged staged{target_bytes_, window.track->strides};
    for (const int64_t row : order_rows(window, print.row_loops, reads_.principal(), pitch, staged)) {
      const int64_t start = target_bytes_;
      origins_.back().misalignment |= (row | print.length) % kWord;
      for (int64_t at = 0; at + kWord <= print.length; at += kWord)
        stores_.push_back(chunk(row + at, start + at, std::min<int64_t>(print.length - at, 2 * kWord - 1)));
      edges_.push_back(chunk(row, start, edge_length));
      edges_.push_back(chunk(row + print.length, start + print.length, edge_length));
      target_bytes_ += pitch;
    }
    return staged;
  }

  fuse::Pieces pieces_between(const std::vector<Staged>& sources, const std::vector<Staged>& targets) const {
    fuse::Pieces pieces(nest_.copies.size());
    for (size_t i = 0; i < pieces.size(); ++i) {
      const Copy& copy = nest_.copies[i];
      const size_t from = reads_.window_of_copy[i];
      const size_t to = writes_.window_of_copy[i];
      fuse::Piece& piece = pieces[i];
      piece.src = sources[from].begin + copy.src - reads_.windows[from].begin;
      piece.dst = targets[to].begin + copy.dst - writes_.windows[to].begin;
      for (size_t loop = 0; loop < box_.size(); ++loop)
        piece.loops.push_back({box_[loop], targets[to].strides[loop], sources[from].strides[loop]});
      const int64_t unit = nest_.unit();
      piece.loops.push_back({copy.length / unit, nest_.written(unit), unit});
    }
    return pieces;
  }

  // Tiles that are near each other on either side share sectors or pages, so they should be near in time.
  Dims loops_innermost_first() const {
    Dims loops;
    for (int64_t loop = std::ssize(box_); loop-- > 0;) {
      if (box_[loop] < nest_.extents[loop]) loops.push_back(loop);
    }
    const Dims& read = reads_.principal().track->strides;
    const Dims& written = writes_.principal().track->strides;
    const auto distance = [&](int64_t loop) {
      return box_[loop] * std::min(4 * std::abs(read[loop]), std::abs(written[loop]));
    };
    std::ranges::stable_sort(loops, {}, distance);
    return loops;
  }

  // The ends of a misaligned row take several narrow stores. If rows are short, it is cheaper to make tiles
  // overlap along them. Returns that loop, or -1.
  int64_t overlapping_loop() const {
    if (writes_.windows.size() != 1 || origins_.back().misalignment == 0) return -1;
    const Footprint print = writes_.principal().footprint(box_, nest_.extents);
    if (print.next_loop < 0 || print.length > kShortRowBytes) return -1;
    const int64_t stride = writes_.principal().track->strides[print.next_loop];
    const bool continues_row = stride * box_[print.next_loop] == print.length;
    return continues_row && 6 * round_up(kWord, stride) <= print.length ? print.next_loop : -1;
  }

  // Returns the number of tiles.
  int64_t write_loops(StagedJob& job) {
    std::vector<TileLoop> loops;
    std::vector<int64_t> strides;
    int64_t tiles = 1;
    const int64_t overlapping = overlapping_loop();
    Dims order = loops_innermost_first();
    std::stable_partition(order.begin(), order.end(), [&](int64_t loop) { return loop == overlapping; });
    for (const int64_t loop : order) {
      const int64_t last_start = nest_.extents[loop] - box_[loop];
      int64_t steps = box_[loop];
      if (loop == overlapping) steps -= ceil_div(kWord, writes_.principal().track->strides[loop]);
      const int64_t count = ceil_div(last_start, steps) + 1;
      for (const Side* side : {&reads_, &writes_}) {
        for (const Window& window : side->windows) strides.push_back(window.track->strides[loop]);
      }
      loops.push_back({tile_divisor(count), steps, last_start});
      tiles *= count;
    }
    job.tiles_per_row = overlapping < 0 ? Divisor<uint32_t>::of(1) : loops.front().tiles;
    job.loop_count = loops.size();
    job.loops = tables_.add(loops);
    job.strides = tables_.add(strides);
    return tiles;
  }

  const Nest& nest_;
  const Side& reads_;
  const Side& writes_;
  const Box& box_;
  TableWriter& tables_;
  std::vector<Origin> origins_;
  std::vector<Chunk> loads_;
  std::vector<Chunk> stores_;
  std::vector<Chunk> edges_;
  int64_t target_bytes_ = 0;
};

}  // namespace

WrittenTiles write_staged_job(const Nest& nest, const Side& reads, const Side& writes, const Box& box,
                              TableWriter& tables) {
  return StagedJobWriter(nest, reads, writes, box, tables).write();
}

}  // namespace restride::cuda
