#include "cpu/stage.h"

#include <bit>

namespace restride::cpu {
namespace {

// The step that ends an overlap writes some bytes again, which would break up whole lines. So a stage
// takes over such a loop up to this length, and the step stays in scratch.
constexpr int64_t kBatchWithOverlapBytes = 16 << 10;
constexpr int64_t kLongestWrite = 1024;
constexpr int64_t kConvertedElements = 512;
constexpr int64_t kMostCopies = 16;

// That pays only if most lines are written whole.
bool should_bypass_cache(const Band& band, Residence residence) {
  if (residence != Residence::memory) return false;
  const int64_t stretch = written_stretch(band);
  return stretch >= 8 * kLine || (stretch % kLine == 0 && keeps_line_alignment(band));
}

// Such a band can be written straight from its source.
bool is_plain_run(const Band& band, const Recipe& recipe) {
  return band.is_single_run() && recipe.family == Family::runs &&
         (band.row_bytes >= 4 * kLine || !band.rows_continue());
}

// The loops, but for the innermost, that write the same thing again, if a stage has writers enough for them.
SmallVector<size_t, 4> repeating_loops(const Walk& walk) {
  SmallVector<size_t, 4> repeating;
  int64_t writers = std::ssize(walk.rows);
  for (size_t i = walk.loops.size() - 1; i-- > 0;) {
    const BandLoop& loop = walk.loops[i];
    if (walk.common_src(loop) != 0 || loop.extent > kMostCopies || writers * loop.extent > kMaxTileRows)
      continue;
    writers *= loop.extent;
    repeating.push_back(i);
  }
  return repeating;
}

// Whether it is cheaper to make each row once and copy it.
bool copies_pay(const Band& band, const Recipe& recipe) {
  constexpr double kCyclesPerLine = 3, kCyclesPerWrite = 8;
  double copies = 1;
  for (const size_t loop : repeating_loops(band)) copies *= static_cast<double>(band.loops[loop].extent);
  const int64_t write =
      std::min(written_stretch(band, band.loops.size() - (band.rows_continue() ? 1 : 0)), kLongestWrite);
  return recipe.cost * (1 - 1 / copies) >
         kCyclesPerLine / kLine + kCyclesPerWrite / static_cast<double>(write);
}

}  // namespace

struct Stage::Buffers {
  alignas(kLine) std::byte scratch[kScratchBytes];
  alignas(kLine) std::byte converted[2][kConvertedElements * sizeof(double)];
  LineWriter writers[kMaxTileRows];
};

std::optional<Stage> Stage::if_needed(const Band& band, const Recipe& recipe, const Kernels& kernels,
                                      Residence residence, Walk& walk) {
  if (recipe.bypassing_kernel != nullptr) return std::nullopt;
  const bool tile_needs_it =
      recipe.family == Family::tile &&
      (!rows_are_consecutive(band, recipe.tables.element_size()) || rows_collide(band));
  if (!should_bypass_cache(band, residence) && !tile_needs_it && band.casts.empty() &&
      (is_plain_run(band, recipe) || !copies_pay(band, recipe)))
    return std::nullopt;
  return Stage(band, recipe, kernels, residence, walk);
}

Stage::Stage(const Band& band, const Recipe& recipe, const Kernels& kernels, Residence residence, Walk& walk)
    : kernels_(&kernels),
      bypasses_cache_(should_bypass_cache(band, residence)),
      source_size_(band.source_type.size()),
      target_size_(band.written(source_size_)),
      skips_scratch_(is_plain_run(band, recipe)) {
  TypeCode type = band.source_type.code();
  for (const TypeCode next : band.casts)
    converts_.push_back(kernels.convert(std::exchange(type, next), next));

  const bool prefetches = residence != Residence::cache;
  Footprint reads = prefetches ? Footprint::reading(band) : Footprint();
  if (!skips_scratch_) {
    take_short_loops(walk, reads);
    take_repeating_loops(walk);
  }
  steps_ = steps_per_batch(walk, kBatchBytes);
  if (prefetches) {
    const int passes = bypasses_cache_ && recipe.family == Family::tile ? 2 : 1;
    lookahead_ = Lookahead(walk, std::move(reads), bypasses_cache_ ? Footprint() : Footprint::writing(walk),
                           steps_, passes);
  }

  if (skips_scratch_) return;
  layout_ = ScratchLayout(walk, recipe, steps_, copies_, bypasses_cache_ ? kLongestWrite : kScratchBytes);
  loops_.insert(loops_.begin(), {steps_, layout_.step, walk.loops.back().src});
  jumps_ = outer_jumps(loops_);
}

void Stage::take_repeating_loops(Walk& walk) {
  for (const size_t i : repeating_loops(walk)) {
    const BandLoop& loop = walk.loops[i];
    repeat_items(copies_, 0, loop.extent, [&](int64_t dst, int64_t step) { return dst + step * loop.dst; });
    walk.loops.erase(walk.loops.begin() + static_cast<ptrdiff_t>(i));
  }
}

void Stage::take_short_loops(Walk& walk, Footprint& reads) {
  while (walk.rows_continue()) {
    BandLoop loop = walk.loops.back();
    loop.dst = walk.row_bytes;
    const bool has_overlap = !walk.overlap.empty();
    const int64_t repeated = has_overlap ? walk.overlap[0] / target_size_ * source_size_ : loop.dst;
    const int64_t row_bytes = (loop.extent + 1) * loop.dst - repeated;
    if (row_bytes * std::ssize(walk.rows) > (has_overlap ? kBatchWithOverlapBytes : kBatchBytes)) return;

    reads.repeat(loop.extent + (has_overlap ? 1 : 0), loop.src);
    if (has_overlap) {
      overlap_ = walk.overlap;
      walk.overlap.clear();
      overlap_[0] = repeated;
    }
    kernel_steps_ *= loop.extent;
    loops_.insert(loops_.begin(), std::move(loop));
    walk.row_bytes = row_bytes;
    walk.loops.pop_back();
    walk.ensure_a_loop();
  }
}

void Stage::run(const Walk& walk, const Recipe& recipe, Cursor& cursor) const {
  Buffers buffers;
  const size_t writer_count = skips_scratch_ ? 1 : layout_.writes.back().writer + 1;
  const std::span<LineWriter> writers(buffers.writers, bypasses_cache_ ? writer_count : 0);
  for (LineWriter& writer : writers) std::tie(writer.next, writer.waiting) = std::tuple(nullptr, 0);

  const int64_t row_bytes = walk.row_bytes;
  for_each_batch(cursor, steps_, lookahead_.batches(), [&](const Batch& batch, const Batch& later) {
    Prefetcher prefetcher = lookahead_.fetch(later);
    if (!bypasses_cache_ && recipe.family != Family::tile) prefetcher.finish();
    if (skips_scratch_) {
      const std::byte* const src = batch.src[0] + recipe.tables.segments[0].offset;
      for (int64_t i = 0; i < batch.count; ++i)
        emit(buffers, 0, batch.dst + i * cursor.dst_step, src + i * cursor.src_step[0], row_bytes,
             prefetcher);
    } else {
      fill_scratch(buffers, recipe, batch, prefetcher);
      const int64_t at_once = layout_.steps_continue ? batch.count : 1;
      for (int64_t i = 0; i < batch.count; i += at_once)
        empty_scratch(buffers, batch.dst + i * cursor.dst_step, cursor.rows,
                      buffers.scratch + i * layout_.step, at_once, prefetcher);
    }
    prefetcher.finish();
  });
  for (LineWriter& writer : writers) kernels_->finish_lines(writer);
}

void Stage::empty_scratch(Buffers& buffers, std::byte* dst, const int64_t* rows, const std::byte* scratch,
                          int64_t steps, Prefetcher& prefetcher) const {
  if (bypasses_cache_ || converts_.size() > 1) {
    for (const ScratchLayout::Write& write : layout_.writes)
      emit(buffers, write.writer, dst + rows[write.first_row] + write.dst, scratch + write.scratch,
           steps * write.bytes, prefetcher);
    return;
  }
  // Writes may be short, so the usual case has a loop with nothing to decide.
  const Convert convert = converts_.empty() ? kernels_->copy : converts_[0];
  const int shift = converts_.empty() ? 0 : std::countr_zero<uint64_t>(source_size_);
  for (const ScratchLayout::Write& write : layout_.writes)
    convert(dst + rows[write.first_row] + write.dst, scratch + write.scratch, steps * write.bytes >> shift);
}

void Stage::fill_scratch(Buffers& buffers, const Recipe& recipe, const Batch& batch,
                         Prefetcher& prefetcher) const {
  const BandLoop& inner = loops_.back();
  const int64_t streams = std::ssize(inner.src);
  const std::byte* src[kMaxStreams];
  std::copy_n(batch.src, streams, src);
  int64_t indices[kMaxLoops];
  std::fill_n(indices, loops_.size(), 0);
  const int64_t steps = batch.count * kernel_steps_;
  const int64_t count = std::min(steps, inner.extent);
  Cursor cursor{.dst = buffers.scratch,
                .dst_step = inner.dst,
                .rows = layout_.kernel_rows.data(),
                .src = src,
                .src_step = inner.src.data(),
                .count = count,
                .streams = streams,
                .remaining = steps - count,
                .extent = inner.extent,
                .outer_loops = jumps_.data(),
                .outer_indices = indices};
  if (!overlap_.empty()) {
    cursor.overlap = overlap_.data();
    cursor.has_short_step = true;
  }
  if (lookahead_.batches() != 0) cursor.prefetcher = &prefetcher;
  recipe.kernel(recipe.tables, cursor);
}

void Stage::emit(Buffers& buffers, int writer, std::byte* dst, const std::byte* src, int64_t bytes,
                 Prefetcher& prefetcher) const {
  const auto write = [&](std::byte* to, const std::byte* from, int64_t count) {
    kernels_->copy_past_cache(buffers.writers[writer], to, from, count, prefetcher);
  };
  if (converts_.empty()) return write(dst, src, bytes);

  const int64_t elements = bytes >> std::countr_zero<uint64_t>(source_size_);
  if (converts_.size() == 1 && !bypasses_cache_) return converts_[0](dst, src, elements);

  for (int64_t first = 0; first < elements; first += kConvertedElements) {
    const int64_t count = std::min(kConvertedElements, elements - first);
    const std::byte* from = src + first * source_size_;
    for (size_t i = 0; i < converts_.size(); ++i) {
      const bool is_final = i + 1 == converts_.size() && !bypasses_cache_;
      std::byte* const to = is_final ? dst + first * target_size_ : buffers.converted[i % 2];
      converts_[i](to, from, count);
      from = to;
    }
    if (bypasses_cache_) write(dst + first * target_size_, from, count * target_size_);
  }
}

}  // namespace restride::cpu
