#include "cpu/stage.h"

#include <numeric>

#include "cpu/batches.h"

namespace restride::cpu {
namespace {

// Small enough that the loads of one batch overlap the stores of the last.
constexpr int64_t kBatchBytes = 4096;
constexpr int64_t kBatchesAhead = 3;
constexpr int64_t kLongestWrite = 1024;
constexpr int64_t kConvertedElements = 512;

// Streaming pays only if most lines are written whole.
bool writes_whole_lines(const Band& band, Family family) {
  int64_t stretch = band.written(band.row_bytes);
  for (auto loop = band.loops.rbegin(); loop != band.loops.rend() && loop->dst == stretch; ++loop)
    stretch *= loop->extent;
  for (const BandLoop& loop : band.row_loops) stretch *= loop.dst == stretch ? loop.extent : 1;
  // A tile's alternative is worse: the hardware does not prefetch its scattered writes.
  return stretch >= (family == Family::tile ? 8 : 24) * kLine ||
         (stretch % kLine == 0 && keeps_line_alignment(band));
}

}  // namespace

struct Stage::Memory {
  alignas(kLine) std::byte scratch[kScratchBytes];
  alignas(kLine) std::byte converted[2][kConvertedElements * sizeof(double)];
  LineWriter writers[kMaxTileSide];
  const std::byte* upcoming;  // the source that a later batch will read
};

std::optional<Stage> Stage::if_needed(const Band& band, const Recipe& recipe, const Kernels& kernels,
                                      bool overflows_cache) {
  if (recipe.streaming_kernel != nullptr) return std::nullopt;
  const bool streams = overflows_cache && writes_whole_lines(band, recipe.family);
  const bool tile_needs_it = recipe.family == Family::tile &&
                             (recipe.tables.row_count > std::ssize(band.rows) || rows_collide(band));
  if (!streams && !tile_needs_it && band.casts.empty()) return std::nullopt;
  return Stage(band, recipe, kernels, streams);
}

Stage::Stage(const Band& band, const Recipe& recipe, const Kernels& kernels, bool streams)
    : kernels_(&kernels),
      streams_(streams),
      source_size_(band.source_type.size()),
      target_size_(band.written(source_size_)) {
  TypeCode type = band.source_type.code();
  for (const TypeCode next : band.casts)
    converts_.push_back(kernels.convert(std::exchange(type, next), next));

  const bool is_tile = recipe.family == Family::tile;
  const int64_t rows = std::ssize(band.rows);
  steps_ = is_tile ? 1 : std::max<int64_t>(kBatchBytes / (band.row_bytes * rows), 1);
  const int64_t pitch = steps_ * band.row_bytes;
  // The rows that a tile makes of the gaps in its source all go after the real ones.
  kernel_rows_.assign(is_tile ? recipe.tables.row_count : rows, rows * pitch);

  SmallVector<int, kMaxTileSide> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int row) { return std::pair(band.rows[row].targets, band.rows[row].dst); });
  for (int i = 0; i < rows; ++i) {
    const Row& row = band.rows[order[i]];
    kernel_rows_[is_tile ? row.src / recipe.tables.segments[0].length : order[i]] = i * pitch;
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
  const std::span<LineWriter> writers(memory.writers, streams_ ? writes_.back().writer + 1 : 0);
  for (LineWriter& writer : writers) std::tie(writer.next, writer.waiting) = std::tuple(nullptr, 0);

  const int64_t row_bytes = band.row_bytes;
  const bool rows_continue = band.rows_continue();
  const auto from_source = [&](const Batch& batch, const Batch& next) {
    memory.upcoming = next.src[0];
    emit(memory, 0, batch.dst, batch.src[0] + band.segments[0].offset, row_bytes);
  };

  // A tile's next step reads many short rows, and each write prefetches its share of them.
  const bool prefetches_tile = streams_ && recipe.family == Family::tile;
  const size_t source_rows = prefetches_tile ? recipe.tables.segments.size() : 0;
  const int64_t source_bytes =
      prefetches_tile ? recipe.tables.row_count * recipe.tables.segments[0].length : 0;
  const auto through_scratch = [&](Batch& batch, const Batch& next) {
    Cursor steps{memory.scratch,  row_bytes,   kernel_rows_.data(), batch.src,
                 cursor.src_step, batch.count, cursor.streams};
    recipe.kernel(recipe.tables, steps);

    memory.upcoming =
        prefetches_tile ? memory.scratch : batch.src[0] + kBatchesAhead * steps_ * cursor.src_step[0];
    const int64_t at_once = rows_continue ? batch.count : 1;
    size_t prefetched = 0;
    for (size_t w = 0; w < writes_.size(); ++w) {
      for (; prefetched * writes_.size() < (w + 1) * source_rows; ++prefetched) {
        const Segment& element = recipe.tables.segments[prefetched];
        const std::byte* const row = next.src[element.stream] + element.offset;
        for (int64_t at = 0; at < source_bytes; at += kLine) __builtin_prefetch(row + at, 0, 2);
        __builtin_prefetch(row + source_bytes - 1, 0, 2);
      }
      const Write& write = writes_[w];
      for (int64_t i = 0; i < batch.count; i += at_once) {
        emit(memory, write.writer, batch.dst + cursor.rows[write.first_row] + i * cursor.dst_step,
             memory.scratch + write.scratch + i * row_bytes, at_once * write.bytes);
      }
    }
  };

  if (band.is_single_run() && recipe.family == Family::runs && (row_bytes >= 4 * kLine || !rows_continue)) {
    for_each_batch(cursor, 1, from_source);
  } else {
    for_each_batch(cursor, steps_, through_scratch);
  }
  for (LineWriter& writer : writers) kernels_->finish_stream(writer);
}

void Stage::emit(Memory& memory, int writer, std::byte* dst, const std::byte* src, int64_t bytes) const {
  const auto stream = [&](std::byte* to, const std::byte* from, int64_t count) {
    kernels_->stream(memory.writers[writer], to, from, count, memory.upcoming);
    memory.upcoming += count;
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
