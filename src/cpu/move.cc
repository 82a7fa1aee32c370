#include "cpu/move.h"

#include "tensor/shape.h"

namespace restride::cpu {
namespace {

// Small enough that the loads of one batch overlap the stores of the last.
constexpr int64_t kStagedBytes = 4096;
constexpr int64_t kBatchesAhead = 3;
constexpr int64_t kConvertedElements = 256;
// Every loop has two steps or more, and no tensor has 2^61 bytes.
constexpr int kMaxLoops = 64;

// Streaming pays only if nearly all lines are written whole.
bool writes_whole_lines(const Band& band) {
  const int64_t stretch =
      band.written(band.row_bytes) * (band.rows_continue() ? band.loops.back().extent : 1);
  return stretch >= 16 * kLine || (stretch % kLine == 0 && band.keeps_line_alignment());
}

}  // namespace

struct Move::Stage {
  alignas(kLine) std::byte scratch[kScratchBytes];
  alignas(kLine) std::byte converted[2][kConvertedElements * sizeof(double)];
  LineWriter writers[kMaxTileSide];
  const std::byte* upcoming;  // the source that a later batch will read

  void stream(const Kernels& kernels, size_t row, std::byte* dst, const std::byte* src, int64_t bytes) {
    kernels.stream(writers[row], dst, src, bytes, upcoming);
    upcoming += bytes;
  }
};

Move::Move(Band band, Recipe recipe, const Kernels& kernels, bool overflows_cache)
    : band_(std::move(band)), recipe_(std::move(recipe)), kernels_(&kernels), steps_(band_.steps()) {
  const bool is_tile = recipe_.family == Family::tile;
  streams_ = overflows_cache && (!is_tile || !band_.casts.empty()) && !recipe_.streaming_kernel &&
             writes_whole_lines(band_);
  const bool avoids_collisions = is_tile && recipe_.streaming_kernel == nullptr && band_.rows_collide();
  TypeCode type = band_.source_type.code();
  for (const TypeCode next : band_.casts)
    converts_.push_back(kernels.convert(std::exchange(type, next), next));
  if (streams_ || avoids_collisions || !converts_.empty()) {
    staged_steps_ = std::max<int64_t>(kStagedBytes / (band_.row_bytes * std::ssize(band_.rows)), 1);
  }
  prepare_cursor();
  const auto is_elsewhere = [](const Row& row) { return row.targets != 0; };
  if (std::ranges::none_of(band_.rows, is_elsewhere)) {
    for (const Row& row : band_.rows) rows_.push_back(row.dst);
  }
}

void Move::prepare_cursor() {
  const size_t streams = band_.streams.size();
  if (band_.loops.empty()) band_.loops.push_back({1, 0, SmallVector<int64_t, 4>(streams)});
  // When a loop steps, those inside it go back to their starts.
  Dims rewind(1 + streams);
  for (size_t i = band_.loops.size() - 1; i-- > 0;) {
    const BandLoop& loop = band_.loops[i];
    outer_loops_.push_back(loop.extent);
    for (size_t side = 0; side <= streams; ++side) {
      const int64_t stride = side == 0 ? loop.dst : loop.src[side - 1];
      outer_loops_.push_back(stride - rewind[side]);
      rewind[side] += (loop.extent - 1) * stride;
    }
  }
}

size_t Move::table_bytes() const {
  const Tables& tables = recipe_.tables;
  return sizeof(Move) + (tables.segments.size() + band_.segments.size()) * sizeof(Segment) +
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
  int64_t scattered_rows[kMaxTileSide];
  for (size_t i = 0; rows_.empty() && i < band_.rows.size(); ++i) {
    const Row& row = band_.rows[i];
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
    if (staged_steps_ == 0) {
      kernel(recipe_.tables, cursor);
    } else {
      run_staged(cursor);
    }
    begin += count + remaining;
  }
}

[[gnu::noinline]] void Move::run_staged(Cursor& cursor) const {
  Stage stage;
  const size_t rows = band_.rows.size();
  for (size_t row = 0; row < rows && streams_; ++row) {
    stage.writers[row].next = nullptr;
    stage.writers[row].waiting = 0;
  }
  const int64_t row_bytes = band_.row_bytes;
  int64_t staged_rows[kMaxTileSide];
  for (size_t row = 0; row < rows; ++row) staged_rows[row] = row * staged_steps_ * row_bytes;
  const bool rows_continue = band_.rows_continue();
  const bool skips_scratch = band_.is_single_run() && (row_bytes >= 4 * kLine || !rows_continue);

  const std::byte* src[kMaxStreams];
  do {
    for (int64_t first = 0, count = 1; first < cursor.count; first += count) {
      std::byte* const dst = cursor.dst + first * cursor.dst_step;
      for (int64_t s = 0; s < cursor.streams; ++s) src[s] = cursor.src[s] + first * cursor.src_step[s];
      stage.upcoming = src[0] + (skips_scratch ? 1 : kBatchesAhead * staged_steps_) * cursor.src_step[0];
      if (skips_scratch) {
        emit(stage, 0, dst, src[0] + band_.segments[0].offset, row_bytes);
        continue;
      }
      count = std::min(staged_steps_, cursor.count - first);
      Cursor batch{stage.scratch, row_bytes, staged_rows, src, cursor.src_step, count, cursor.streams};
      recipe_.kernel(recipe_.tables, batch);

      const int64_t steps_at_once = rows_continue ? count : 1;
      for (size_t row = 0; row < rows; ++row) {
        const std::byte* const staged = stage.scratch + staged_rows[row];
        for (int64_t i = 0; i < count; i += steps_at_once) {
          emit(stage, row, dst + cursor.rows[row] + i * cursor.dst_step, staged + i * row_bytes,
               steps_at_once * row_bytes);
        }
      }
    }
  } while (cursor.next());
  for (size_t row = 0; row < rows && streams_; ++row) kernels_->finish_stream(stage.writers[row]);
}

void Move::emit(Stage& stage, size_t row, std::byte* dst, const std::byte* src, int64_t bytes) const {
  if (converts_.empty())
    return streams_ ? stage.stream(*kernels_, row, dst, src, bytes) : kernels_->copy(dst, src, bytes);

  const int64_t from_size = band_.source_type.size();
  const int64_t to_size = DType(band_.casts.back()).size();
  const int64_t elements = bytes >> __builtin_ctzll(from_size);
  if (converts_.size() == 1 && !streams_) return converts_[0](dst, src, elements);

  for (int64_t first = 0; first < elements; first += kConvertedElements) {
    const int64_t count = std::min(kConvertedElements, elements - first);
    const std::byte* from = src + first * from_size;
    for (size_t i = 0; i < converts_.size(); ++i) {
      std::byte* const to =
          i + 1 == converts_.size() && !streams_ ? dst + first * to_size : stage.converted[i % 2];
      converts_[i](to, from, count);
      from = to;
    }
    if (streams_) stage.stream(*kernels_, row, dst + first * to_size, from, count * to_size);
  }
}

}  // namespace restride::cpu
