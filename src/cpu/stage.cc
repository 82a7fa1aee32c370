#include "cpu/stage.h"

#include <numeric>

namespace restride::cpu {
namespace {

// Small enough that the loads of one batch overlap the stores of the last.
constexpr int64_t kBatchBytes = 4096;
// A short step writes some bytes again, which would break a stream of lines.
constexpr int64_t kBatchWithOverlapBytes = 16 << 10;
constexpr int64_t kLongestWrite = 1024;
constexpr int64_t kConvertedElements = 512;

// Streaming pays only if most lines are written whole.
bool writes_whole_lines(const Band& band) {
  const int64_t stretch = written_stretch(band);
  return stretch >= 8 * kLine || (stretch % kLine == 0 && keeps_line_alignment(band));
}

}  // namespace

struct Stage::Memory {
  alignas(kLine) std::byte scratch[kScratchBytes];
  alignas(kLine) std::byte converted[2][kConvertedElements * sizeof(double)];
  LineWriter writers[kMaxTileRows];
};

std::optional<Stage> Stage::if_needed(Band& band, const Recipe& recipe, const Kernels& kernels,
                                      bool overflows_cache) {
  if (recipe.streaming_kernel != nullptr) return std::nullopt;
  const bool streams = overflows_cache && writes_whole_lines(band);
  const bool tile_needs_it =
      recipe.family == Family::tile && (has_gaps(band, recipe.tables.element_size()) || rows_collide(band));
  if (!streams && !tile_needs_it && band.casts.empty()) return std::nullopt;
  return Stage(band, recipe, kernels, streams, overflows_cache);
}

Stage::Stage(Band& band, const Recipe& recipe, const Kernels& kernels, bool streams, bool overflows_cache)
    : kernels_(&kernels),
      streams_(streams),
      source_size_(band.source_type.size()),
      target_size_(band.written(source_size_)),
      skips_scratch_(band.is_single_run() && recipe.family == Family::runs &&
                     (band.row_bytes >= 4 * kLine || !band.rows_continue())) {
  TypeCode type = band.source_type.code();
  for (const TypeCode next : band.casts)
    converts_.push_back(kernels.convert(std::exchange(type, next), next));

  Footprint reads = overflows_cache ? Footprint::reading(band) : Footprint();
  if (!skips_scratch_) take_short_loops(band, reads);
  // With one step at a time, the rows of a tile that follow each other are written as one.
  steps_ = recipe.family == Family::tile && !band.rows_continue() ? 1 : steps_per_batch(band, kBatchBytes);
  if (overflows_cache) lookahead_ = Lookahead(band, std::move(reads), steps_);

  if (skips_scratch_) return;
  loops_.insert(loops_.begin(), {steps_, band.row_bytes, band.loops.back().src});
  jumps_ = outer_jumps(loops_);
  lay_out_rows(band, recipe);
}

void Stage::take_short_loops(Band& band, Footprint& reads) {
  while (band.rows_continue()) {
    BandLoop loop = band.loops.back();
    loop.dst = band.row_bytes;
    const bool has_overlap = !band.overlap.empty();
    const int64_t repeated = has_overlap ? band.overlap[0] / target_size_ * source_size_ : loop.dst;
    const int64_t row_bytes = (loop.extent + 1) * loop.dst - repeated;
    if (row_bytes * std::ssize(band.rows) > (has_overlap ? kBatchWithOverlapBytes : kBatchBytes)) return;

    reads.repeat(loop.extent + (has_overlap ? 1 : 0), loop.src);
    if (has_overlap) {
      overlap_ = band.overlap;
      band.overlap.clear();
      overlap_[0] = repeated;
    }
    kernel_steps_ *= loop.extent;
    loops_.insert(loops_.begin(), std::move(loop));
    band.row_bytes = row_bytes;
    band.loops.pop_back();
    band.ensure_a_loop();
  }
}

void Stage::lay_out_rows(const Band& band, const Recipe& recipe) {
  const bool is_tile = recipe.family == Family::tile;
  const int64_t rows = std::ssize(band.rows);
  const int64_t pitch = steps_ * band.row_bytes;
  // The rows that a tile makes of the gaps in its source all go after the real ones.
  kernel_rows_.assign(is_tile ? recipe.tables.row_count : rows, rows * pitch);

  SmallVector<int, kMaxTileRows> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int row) { return std::pair(band.rows[row].targets, band.rows[row].dst); });
  for (int i = 0; i < rows; ++i) {
    const Row& row = band.rows[order[i]];
    kernel_rows_[is_tile ? row.src / recipe.tables.element_size() : order[i]] = i * pitch;
    const Row& previous = band.rows[order[std::max(i - 1, 0)]];
    const bool continues = steps_ == 1 && row.targets == previous.targets &&
                           row.dst == previous.dst + band.written(band.row_bytes);
    if (continues && writes_.back().bytes + band.row_bytes <= kLongestWrite) {
      writes_.back().bytes += band.row_bytes;
    } else {
      const int writer = writes_.empty() ? 0 : writes_.back().writer + (continues ? 0 : 1);
      writes_.push_back({order[i], writer, i * pitch, band.row_bytes});
    }
  }
}

void Stage::run(const Band& band, const Recipe& recipe, Cursor& cursor) const {
  Memory memory;
  const size_t writer_count = skips_scratch_ ? 1 : writes_.back().writer + 1;
  const std::span<LineWriter> writers(memory.writers, streams_ ? writer_count : 0);
  for (LineWriter& writer : writers) std::tie(writer.next, writer.waiting) = std::tuple(nullptr, 0);

  const int64_t row_bytes = band.row_bytes;
  const bool rows_continue = band.rows_continue();

  for_each_batch(cursor, steps_, lookahead_.batches, [&](const Batch& batch, const Batch& later) {
    Prefetcher prefetcher = lookahead_.fetch_reads(later);
    if (!streams_) prefetcher.finish();
    if (skips_scratch_) {
      const std::byte* const src = batch.src[0] + band.segments[0].offset;
      for (int64_t i = 0; i < batch.count; ++i)
        emit(memory, 0, batch.dst + i * cursor.dst_step, src + i * cursor.src_step[0], row_bytes, prefetcher);
    } else {
      fill_scratch(memory, recipe, batch);
      const int64_t at_once = rows_continue ? batch.count : 1;
      for (const Write& write : writes_) {
        for (int64_t i = 0; i < batch.count; i += at_once) {
          emit(memory, write.writer, batch.dst + cursor.rows[write.first_row] + i * cursor.dst_step,
               memory.scratch + write.scratch + i * row_bytes, at_once * write.bytes, prefetcher);
        }
      }
    }
    prefetcher.finish();
  });
  for (LineWriter& writer : writers) kernels_->finish_stream(writer);
}

void Stage::fill_scratch(Memory& memory, const Recipe& recipe, const Batch& batch) const {
  const BandLoop& inner = loops_.back();
  const int64_t streams = std::ssize(inner.src);
  const std::byte* src[kMaxStreams];
  std::copy_n(batch.src, streams, src);
  int64_t indices[kMaxLoops];
  std::fill_n(indices, loops_.size(), 0);
  const int64_t steps = batch.count * kernel_steps_;
  const int64_t count = std::min(steps, inner.extent);
  Cursor cursor{memory.scratch, inner.dst,     kernel_rows_.data(), src,           inner.src.data(), count,
                streams,        steps - count, inner.extent,        jumps_.data(), indices};
  if (!overlap_.empty()) {
    cursor.overlap = overlap_.data();
    cursor.has_short_step = true;
  }
  recipe.kernel(recipe.tables, cursor);
}

void Stage::emit(Memory& memory, int writer, std::byte* dst, const std::byte* src, int64_t bytes,
                 Prefetcher& prefetcher) const {
  const auto stream = [&](std::byte* to, const std::byte* from, int64_t count) {
    kernels_->stream(memory.writers[writer], to, from, count, prefetcher);
  };
  if (converts_.empty()) return streams_ ? stream(dst, src, bytes) : kernels_->copy(dst, src, bytes);

  const int64_t elements = bytes >> __builtin_ctzll(source_size_);
  if (converts_.size() == 1 && !streams_) return converts_[0](dst, src, elements);

  for (int64_t first = 0; first < elements; first += kConvertedElements) {
    const int64_t count = std::min(kConvertedElements, elements - first);
    const std::byte* from = src + first * source_size_;
    for (size_t i = 0; i < converts_.size(); ++i) {
      const bool is_final = i + 1 == converts_.size() && !streams_;
      std::byte* const to = is_final ? dst + first * target_size_ : memory.converted[i % 2];
      converts_[i](to, from, count);
      from = to;
    }
    if (streams_) stream(dst + first * target_size_, from, count * target_size_);
  }
}

}  // namespace restride::cpu
