// Short runs, transposes and casts go through shared memory. Loads and stores undo the misalignment of each
// row, so that what happens between them is the same for every tile and at any address.
#pragma once

#include "cuda/kernel/casts.h"
#include "cuda/kernel/reorder.h"
#include "cuda/kernel/words.h"

namespace restride::cuda {

/// Where a tile starts in one tensor.
struct alignas(16) Cursor {
  Address address;
  /// All ones if all that the tile reads from here lies in `WholeWords`, else 0.
  uint32_t inside;
  uint32_t unused;
};

/// Shared memory holds two stages, with room for reading a word past the end, and then the cursors.
inline constexpr uint32_t kStageBytes = kTileBytes + kTileBytes / 32 + 2 * kWord;
inline constexpr uint32_t kCursorsAt = 2 * kStageBytes;
inline constexpr uint32_t kSharedBytes = kCursorsAt + kMaxCursors * sizeof(Cursor);

template <class Machine>
class StagedTile {
 public:
  RESTRIDE_KERNEL StagedTile(Machine& machine, TableOffset job, uint32_t tile)
      : machine_(machine), job_at_(job), tile_(tile) {}

  RESTRIDE_KERNEL void run() {
    machine_.for_each_thread([&](uint32_t thread) { place_cursor(thread); });
    machine_.sync();
    machine_.for_each_thread([&](uint32_t thread) { load(thread); });
    machine_.sync();
    machine_.for_each_thread([&](uint32_t thread) { reorder(thread); });
    machine_.sync();
    const bool casts = job().casts != 0;
    if (casts) {
      machine_.for_each_thread([&](uint32_t thread) { cast(thread); });
      machine_.sync();
    }
    machine_.for_each_thread([&](uint32_t thread) {
      store_words(thread, casts ? kFirst : kSecond);
      store_edges(thread, casts ? kFirst : kSecond);
    });
  }

 private:
  static constexpr uint32_t kFirst = 0;
  static constexpr uint32_t kSecond = kStageBytes;

  // Each phase reads the fields that it needs anew, which is cheaper than keeping all in registers.
  RESTRIDE_KERNEL StagedJob job() const { return machine_.template table<StagedJob>(job_at_); }
  RESTRIDE_KERNEL Cursor cursor_of(Chunk chunk) const {
    return machine_.template shared<Cursor>(kCursorsAt + chunk.cursor * sizeof(Cursor));
  }
  RESTRIDE_KERNEL Address address_of(Chunk chunk) const { return cursor_of(chunk).address + chunk.offset; }

  // Past the end of the list, chunks are empty.
  RESTRIDE_KERNEL void read_chunks(Chunks list, uint32_t thread, Chunk (&chunks)[kWordsPerThread]) const {
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kWordsPerThread; ++k) {
      uint64_t bits = 0;
      if (k * kThreads + thread < list.count)
        bits = machine_.template table<uint64_t>(list.first, thread, k * kThreads);
      chunks[k] = bits_as<Chunk>(bits);
    }
  }

  RESTRIDE_KERNEL void place_cursor(uint32_t number) const {
    const StagedJob job = this->job();
    if (number >= job.cursor_count) return;
    const auto origin = machine_.template table<Origin>(job.origins, number);
    const Address tensor = machine_.address(origin.slot);
    Address address = tensor + origin.offset;
    uint32_t rest = tile_;
    RESTRIDE_KEEP_LOOP
    for (uint32_t i = 0; i < job.loop_count; ++i) {
      const auto loop = machine_.template table<TileLoop>(job.loops, i);
      const int64_t start = smaller(loop.tiles.take_remainder(rest) * loop.steps_per_tile, loop.last_start);
      address += start * machine_.template table<int64_t>(loop.strides, number);
    }
    const bool is_inside = WholeWords::of(tensor, origin).hold(address, origin.tile_span);
    machine_.share(kCursorsAt + number * sizeof(Cursor), Cursor{address, is_inside ? UINT32_MAX : 0, 0});
  }

  RESTRIDE_KERNEL void load(uint32_t thread) const {
    Chunk chunks[kWordsPerThread];
    const StagedJob job = this->job();
    read_chunks(job.loads, thread, chunks);
    Fetch fetches[kWordsPerThread];
    uint32_t left_out = 0;
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kWordsPerThread; ++k) {
      const Cursor cursor = cursor_of(chunks[k]);
      left_out |= chunks[k].length & ~cursor.inside;
      fetches[k].start(machine_, cursor.address + chunks[k].offset, chunks[k].length & cursor.inside);
    }
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kWordsPerThread; ++k) {
      if (fetches[k].is_started()) stage_word(job, thread, k, fetches[k].finish());
    }
    if (left_out != 0) load_ragged(thread);
  }

  RESTRIDE_KERNEL void load_ragged(uint32_t thread) const {
    const StagedJob job = this->job();
    RESTRIDE_KEEP_LOOP
    for (uint32_t k = 0; k * kThreads + thread < job.loads.count; ++k) {
      const auto chunk = machine_.template table<Chunk>(job.loads.first, k * kThreads + thread);
      if (cursor_of(chunk).inside != 0) continue;
      const auto origin = machine_.template table<Origin>(job.origins, chunk.cursor);
      const WholeWords inside = WholeWords::of(machine_.address(origin.slot), origin);
      stage_word(job, thread, k, load_anywhere(machine_, address_of(chunk), chunk.length, inside));
    }
  }

  RESTRIDE_KERNEL void stage_word(const StagedJob& job, uint32_t thread, uint32_t k, const Word& word) const {
    if (job.is_source_straight != 0) return machine_.share(kFirst + (k * kThreads + thread) * kWord, word);
    const uint32_t at = skewed(thread * kWord) + skewed(k * kThreads * kWord);
    RESTRIDE_UNROLL
    for (uint32_t i = 0; i < 4; ++i) machine_.share(kFirst + at + 4 * i, word.lanes[i]);
  }

  RESTRIDE_KERNEL void reorder(uint32_t thread) const {
    const StagedJob job = this->job();
    switch (job.reorder) {
      case Reorder::gather1: return gather<uint8_t>(machine_, job, thread, kFirst, kSecond);
      case Reorder::gather2: return gather<uint16_t>(machine_, job, thread, kFirst, kSecond);
      case Reorder::gather4: return gather<uint32_t>(machine_, job, thread, kFirst, kSecond);
      case Reorder::transpose1: return transpose<uint8_t>(machine_, job.matrix, thread, kFirst, kSecond);
      case Reorder::transpose2: return transpose<uint16_t>(machine_, job.matrix, thread, kFirst, kSecond);
    }
  }

  RESTRIDE_KERNEL void cast(uint32_t thread) const {
    const StagedJob job = this->job();
    const uint32_t group_bytes = Elements::kCount * Elements::source_size(job.casts);
    RESTRIDE_KEEP_LOOP
    for (uint32_t group = thread; group * group_bytes < job.bytes; group += kThreads)
      Elements::cast_group(machine_, job.casts, group, kSecond, kFirst);
  }

  RESTRIDE_KERNEL Word staged_word(uint32_t stage, uint32_t offset) const {
    if (offset % kWord == 0) {
      Word word;
      RESTRIDE_UNROLL
      for (uint32_t i = 0; i < 4; ++i)
        word.lanes[i] = machine_.template shared<uint32_t>(stage + skewed(offset) + 4 * i);
      return word;
    }
    uint32_t lanes[5];
    RESTRIDE_UNROLL
    for (uint32_t i = 0; i < 5; ++i)
      lanes[i] = machine_.template shared<uint32_t>(stage + skewed(offset / 4 * 4 + 4 * i));
    return shifted(lanes, offset);
  }

  RESTRIDE_KERNEL void store_words(uint32_t thread, uint32_t stage) const {
    Chunk chunks[kWordsPerThread];
    read_chunks(job().stores, thread, chunks);
    RESTRIDE_UNROLL
    for (const Chunk chunk : chunks) {
      const Address address = address_of(chunk);
      const uint32_t skipped = short_of_word(address);
      if (skipped + kWord <= chunk.length)
        machine_.store(address + skipped, staged_word(stage, chunk.staged + skipped));
    }
  }

  RESTRIDE_KERNEL void store_edges(uint32_t thread, uint32_t stage) const {
    const Chunks edges = job().edges;
    RESTRIDE_KEEP_LOOP
    for (uint32_t i = thread; i < edges.count; i += kThreads) {
      const auto end = machine_.template table<Chunk>(edges.first, i);
      const Address address = address_of(end);
      const Edge edge = Edge::at(address, i % 2 != 0, end.length);
      if (edge.length != 0)
        PartialStore(address + edge.offset, edge.length, staged_word(stage, end.staged + edge.offset))
            .run(machine_);
    }
  }

  Machine& machine_;
  const TableOffset job_at_;
  const uint32_t tile_;
};

}  // namespace restride::cuda
