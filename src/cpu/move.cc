#include "cpu/move.h"

namespace restride::cpu {
namespace {

// Runs and shuffles cannot prefetch as they go, so from memory they take short batches.
constexpr int64_t kShortBatchBytes = 1024;
constexpr double kCyclesPerCopiedByte = 3.5 / kLine;

}  // namespace

Move::Move(const Band& band, Recipe recipe, const Kernels& kernels, Residence residence)
    : walk_(band),
      recipe_(std::move(recipe)),
      stage_(Stage::if_needed(band, recipe_, kernels, residence, walk_)) {
  if (!stage_) prepare_prefetching(band, residence);
  steps_ = walk_.steps();
  outer_loops_ = outer_jumps(walk_.loops);
  const auto is_elsewhere = [](const Row& other) { return other.targets != 0; };
  if (std::ranges::none_of(walk_.rows, is_elsewhere)) {
    for (size_t i = 0; i < row_count(); ++i) rows_.push_back(row(i).dst);
  }
}

void Move::prepare_prefetching(const Band& band, Residence residence) {
  if (residence == Residence::cache || (residence == Residence::doubtful && is_sequential(band))) return;
  const bool is_short = residence == Residence::memory && recipe_.family != Family::tile;
  batch_steps_ = steps_per_batch(band, is_short ? kShortBatchBytes : kBatchBytes);
  const Footprint writes = bypasses_cache() ? Footprint() : Footprint::writing(band);
  lookahead_ = Lookahead(band, Footprint::reading(band), writes, batch_steps_, 1);
}

void Move::run_prefetched(Kernel kernel, Cursor& cursor) const {
  for_each_batch(cursor, batch_steps_, lookahead_.batches(), [&](Batch& batch, const Batch& later) {
    Prefetcher prefetcher = lookahead_.fetch(later);
    Cursor part{.dst = batch.dst,
                .dst_step = cursor.dst_step,
                .rows = cursor.rows,
                .src = batch.src,
                .src_step = cursor.src_step,
                .count = batch.count,
                .streams = cursor.streams,
                .prefetcher = &prefetcher};
    kernel(recipe_.tables, part);
    prefetcher.finish();
  });
}

int64_t Move::work() const {
  const auto slowness = std::min(recipe_.cost / kCyclesPerCopiedByte, 4.0);
  return bytes() + static_cast<int64_t>(static_cast<double>(walk_.bytes()) * std::max(slowness - 1, 0.0));
}

size_t Move::table_bytes() const {
  const auto bytes_of = [](const auto&... lists) { return (std::span(lists).size_bytes() + ...); };
  const Tables& tables = recipe_.tables;
  size_t bytes = sizeof(Move) + (stage_ ? stage_->table_bytes() : 0) + lookahead_.table_bytes();
  for (const Patch& patch : tables.patches) bytes += sizeof(Patch) + bytes_of(patch.indices);
  return bytes +
         bytes_of(tables.segments, tables.copies, tables.offsets, tables.offset_streams, tables.columns,
                  tables.windows) +
         bytes_of(walk_.rows, walk_.streams, walk_.loops, rows_, outer_loops_);
}

void Move::run(const Memory& memory, int64_t begin, int64_t end) const {
  const BandLoop& inner = walk_.loops.back();
  const int64_t streams = std::ssize(walk_.streams);
  const std::byte* src[kMaxStreams];
  int64_t indices[kMaxLoops];

  const auto target = reinterpret_cast<intptr_t>(memory[walk_.target]);
  intptr_t address_bits = target;
  int64_t scattered_rows[kMaxTileRows];
  for (size_t i = 0; rows_.empty() && i < row_count(); ++i) {
    const Row& row = this->row(i);
    const auto address =
        reinterpret_cast<intptr_t>(memory[{walk_.target.space, walk_.target.index + row.targets}]);
    scattered_rows[i] = address - target + row.dst;
    address_bits |= address;
  }
  const int64_t* const rows = rows_.empty() ? scattered_rows : rows_.data();
  const bool is_aligned = address_bits % kLine == 0;
  const Kernel kernel =
      recipe_.bypassing_kernel != nullptr && is_aligned ? recipe_.bypassing_kernel : recipe_.kernel;

  while (begin < end) {
    std::byte* dst = reinterpret_cast<std::byte*>(target) + walk_.dst;
    for (int64_t s = 0; s < streams; ++s) src[s] = memory[walk_.streams[s].place] + walk_.streams[s].offset;
    int64_t rest = begin;
    int64_t* index = indices;
    for (auto loop = walk_.loops.rbegin(); loop != walk_.loops.rend(); ++loop, ++index) {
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
    Cursor cursor{.dst = dst,
                  .dst_step = inner.dst,
                  .rows = rows,
                  .src = src,
                  .src_step = inner.src.data(),
                  .count = count,
                  .streams = streams,
                  .remaining = remaining,
                  .extent = inner.extent,
                  .outer_loops = outer_loops_.data(),
                  .outer_indices = indices + 1};
    if (!walk_.overlap.empty()) {
      cursor.overlap = walk_.overlap.data();
      cursor.has_short_step = indices[0] + count == inner.extent;
    }
    if (stage_) {
      stage_->run(walk_, recipe_, cursor);
    } else if (batch_steps_ != 0) {
      run_prefetched(kernel, cursor);
    } else {
      kernel(recipe_.tables, cursor);
    }
    begin += count + remaining;
  }
}

}  // namespace restride::cpu
