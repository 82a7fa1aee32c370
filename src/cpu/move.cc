#include "cpu/move.h"

namespace restride::cpu {
namespace {

constexpr int64_t kPrefetchedBytes = 1024;
constexpr double kCyclesPerCopiedByte = 3.5 / kLine;

// A tile that comes from memory prefetches one step ahead, so it has to be told where that is.
[[gnu::noinline]] void run_tile_from_memory(Kernel kernel, const Tables& tables, Cursor& cursor) {
  for_each_batch(cursor, 1, 1, [&](Batch& batch, const Batch& next) {
    int64_t src_step[kMaxStreams];
    for (int64_t s = 0; s < cursor.streams; ++s) src_step[s] = next.src[s] - batch.src[s];
    Cursor step{batch.dst, next.dst - batch.dst, cursor.rows, batch.src, src_step, 1, cursor.streams};
    kernel(tables, step);
  });
}

}  // namespace

Move::Move(Band band, Recipe recipe, const Kernels& kernels, bool overflows_cache)
    : band_(std::move(band)), recipe_(std::move(recipe)) {
  band_.ensure_a_loop();
  stage_ = Stage::if_needed(band_, recipe_, kernels, overflows_cache);
  steps_ = band_.steps();
  outer_loops_ = outer_jumps(band_.loops);
  if (overflows_cache && !stage_) {
    recipe_.tables.prefetches = recipe_.family == Family::tile;
    if (!recipe_.tables.prefetches) prepare_scattered();
  }
  const auto is_elsewhere = [](const Row& other) { return other.targets != 0; };
  if (std::ranges::none_of(band_.rows, is_elsewhere)) {
    for (size_t i = 0; i < row_count(); ++i) rows_.push_back(row(i).dst);
  }
}

void Move::prepare_scattered() {
  const int64_t steps = steps_per_batch(band_, kPrefetchedBytes);
  Footprint writes = Footprint::writing(band_);
  writes.repeat(steps, std::span(&band_.loops.back().dst, 1));
  scattered_ = std::make_unique<const Scattered>(
      Scattered{steps, Lookahead(band_, Footprint::reading(band_), steps), std::move(writes)});
}

void Move::run_scattered(Cursor& cursor) const {
  const Lookahead& lookahead = scattered_->lookahead;
  for_each_batch(cursor, scattered_->steps, lookahead.batches, [&](Batch& batch, const Batch& later) {
    lookahead.fetch_reads(later).finish();
    const std::byte* const later_dst = later.dst;
    Prefetcher(scattered_->writes.stretches(), &later_dst, 0).finish();
    Cursor part{batch.dst,       cursor.dst_step, cursor.rows,   batch.src,
                cursor.src_step, batch.count,     cursor.streams};
    recipe_.kernel(recipe_.tables, part);
  });
}

int64_t Move::work() const {
  return static_cast<int64_t>(static_cast<double>(bytes()) *
                              std::clamp(recipe_.cost / kCyclesPerCopiedByte, 1.0, 4.0));
}

size_t Move::table_bytes() const {
  const Tables& tables = recipe_.tables;
  return sizeof(Move) + (stage_ ? stage_->table_bytes() : 0) +
         (tables.segments.size() + band_.segments.size()) * sizeof(Segment) +
         band_.rows.size() * sizeof(Row) + (rows_.size() + tables.offsets.size()) * sizeof(int64_t) +
         tables.columns.size() * sizeof(Column) + tables.windows.size() * sizeof(Window) +
         band_.streams.size() * sizeof(Stream) + band_.loops.size() * sizeof(BandLoop) +
         2 * outer_loops_.size() * sizeof(int64_t);
}

void Move::run(const Memory& memory, int64_t begin, int64_t end) const {
  const BandLoop& inner = band_.loops.back();
  const int64_t streams = std::ssize(band_.streams);
  const std::byte* src[kMaxStreams];
  int64_t indices[kMaxLoops];

  const auto target = reinterpret_cast<intptr_t>(memory[band_.target]);
  intptr_t address_bits = target;
  int64_t scattered_rows[kMaxTileRows];
  for (size_t i = 0; rows_.empty() && i < row_count(); ++i) {
    const Row& row = this->row(i);
    const auto address =
        reinterpret_cast<intptr_t>(memory[{band_.target.space, band_.target.index + row.targets}]);
    scattered_rows[i] = address - target + row.dst;
    address_bits |= address;
  }
  const int64_t* const rows = rows_.empty() ? scattered_rows : rows_.data();
  const bool is_aligned = address_bits % kLine == 0;
  const Kernel kernel =
      recipe_.streaming_kernel != nullptr && is_aligned ? recipe_.streaming_kernel : recipe_.kernel;

  while (begin < end) {
    std::byte* dst = reinterpret_cast<std::byte*>(target) + band_.dst;
    for (int64_t s = 0; s < streams; ++s) src[s] = memory[band_.streams[s].place] + band_.streams[s].offset;
    int64_t rest = begin;
    int64_t* index = indices;
    for (auto loop = band_.loops.rbegin(); loop != band_.loops.rend(); ++loop, ++index) {
      *index = 0;
      if (rest == 0) continue;
      *index = rest % loop->extent;
      rest /= loop->extent;
      dst += *index * loop->dst;
      for (int64_t s = 0; s < streams; ++s) src[s] += *index * loop->src[s];
    }

    // A cursor goes on only from a stretch that it began at the start.
    const int64_t count = std::min(end - begin, inner.extent - indices[0]);
    const int64_t remaining = indices[0] == 0 ? end - begin - count : 0;
    Cursor cursor{dst,        inner.dst, rows,      src,          inner.src.data(),
                  count,      streams,   remaining, inner.extent, outer_loops_.data(),
                  indices + 1};
    if (!band_.overlap.empty()) {
      cursor.overlap = band_.overlap.data();
      cursor.has_short_step = indices[0] + count == inner.extent;
    }
    if (stage_) {
      stage_->run(band_, recipe_, cursor);
    } else if (recipe_.tables.prefetches) {
      run_tile_from_memory(kernel, recipe_.tables, cursor);
    } else if (scattered_) {
      run_scattered(cursor);
    } else {
      kernel(recipe_.tables, cursor);
    }
    begin += count + remaining;
  }
}

}  // namespace restride::cpu
