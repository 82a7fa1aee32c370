// Short runs, transposes and casts go through shared memory. Loads and stores undo the misalignment of each
// row, so that what happens between them is the same for every tile and at any address.
#pragma once

#include "cuda/kernel/reorder.h"
#include "cuda/kernel/words.h"

namespace restride::cuda {

/// After the tile in output order, and a word that may be read past its end, shared memory holds a cursor for
/// each tensor: the address at which the tile starts.
inline constexpr uint32_t kCursorsAt = kOutputAt + kTileBytes + kWord;
inline constexpr uint32_t kSharedBytes = kCursorsAt + kMaxCursors * sizeof(Address);

template <class Machine>
class StagedTile {
 public:
  RESTRIDE_KERNEL StagedTile(Machine& machine, TableOffset job, uint32_t tile)
      : machine_(machine), job_at_(job), tile_(tile) {}

  RESTRIDE_KERNEL void run() {
    const bool reads_askew = machine_.sync_any([&](uint32_t thread) { return place_cursor(thread); });
    machine_.for_each_thread(
        [&](uint32_t thread) { reads_askew ? load<false>(thread) : load<true>(thread); });
    const bool writes_askew = machine_.sync_any([&](uint32_t thread) { return is_askew_target(thread); });
    machine_.for_each_thread([&](uint32_t thread) { reorder(machine_, job(), thread); });
    machine_.sync();
    machine_.for_each_thread([&](uint32_t thread) {
      if (!writes_askew) return store_words<true>(thread);
      store_words<false>(thread);
      store_edges(thread);
    });
  }

 private:
  // Marks a cursor from which the tile reads bytes that are not in `WholeWords`.
  static constexpr Address kRagged = Address{1} << 63;

  // Each phase reads the fields that it needs anew, which is cheaper than keeping all in registers.
  RESTRIDE_KERNEL StagedJob job() const { return machine_.template table<StagedJob>(job_at_); }
  RESTRIDE_KERNEL Address cursor(uint32_t number) const {
    return machine_.template shared<Address>(kCursorsAt + number * sizeof(Address));
  }
  RESTRIDE_KERNEL Address address_of(Chunk chunk) const { return cursor(chunk.cursor) + chunk.offset; }

  // Past the end of the list, the last chunk repeats.
  template <size_t kCount>
  RESTRIDE_KERNEL void read_chunks(List list, uint32_t thread, Chunk (&chunks)[kCount]) const {
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      const uint32_t index = smaller(k * kThreads + thread, list.count - 1);
      chunks[k] = bits_as<Chunk>(machine_.template table<uint64_t>(list.first, index));
    }
  }

  // Returns whether the tile reads anything but aligned `WholeWords` there.
  RESTRIDE_KERNEL bool place_cursor(uint32_t number) const {
    if (number >= kMaxCursors) return false;
    const StagedJob job = this->job();
    if (number >= job.cursor_count) return false;
    const auto origin = machine_.template table<Origin>(job.origins, number);
    const Address tensor = machine_.address(origin.slot);
    Address address = tensor + origin.offset;
    uint32_t rest = tile_;
    RESTRIDE_KEEP_LOOP
    for (uint32_t i = 0; i < job.loop_count; ++i) {
      const auto loop = machine_.template table<TileLoop>(job.loops, i);
      const int64_t stride = machine_.template table<int64_t>(job.strides, i * job.cursor_count + number);
      address += stride * smaller(loop.tiles.take_remainder(rest) * loop.steps_per_tile, loop.last_start);
    }
    const bool reads = origin.tile_span != 0;
    const bool is_ragged = reads && !WholeWords::of(tensor, origin).hold(address, origin.tile_span);
    machine_.share(kCursorsAt + number * sizeof(Address), is_ragged ? address | kRagged : address);
    return is_ragged || (reads && past_word(address | origin.misalignment) != 0);
  }

  RESTRIDE_KERNEL bool is_askew_target(uint32_t number) const {
    if (number >= kMaxCursors) return false;
    const StagedJob job = this->job();
    if (number >= job.cursor_count) return false;
    const auto origin = machine_.template table<Origin>(job.origins, number);
    return origin.tile_span == 0 && past_word(cursor(number) | origin.misalignment) != 0;
  }

  template <bool kIsAligned>
  RESTRIDE_KERNEL void load(uint32_t thread) const {
    const List loads = job().loads;
    const bool is_done = loads.count <= 2 * kThreads ? load_words<kIsAligned, 2>(loads, thread)
                         : loads.count <= 4 * kThreads
                             ? load_words<kIsAligned, 4>(loads, thread)
                             : load_words<kIsAligned, kLoadsPerThread>(loads, thread);
    if (!is_done) load_ragged(thread);
  }

  // Returns false, and does nothing, if a word might reach outside its tensor.
  template <bool kIsAligned, uint32_t kCount>
  RESTRIDE_KERNEL bool load_words(List loads, uint32_t thread) const {
    Chunk chunks[kCount];
    read_chunks(loads, thread, chunks);
    Address addresses[kCount];
    Address any_bits = 0;
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      addresses[k] = address_of(chunks[k]);
      any_bits |= addresses[k];
    }
    if (!kIsAligned && (any_bits & kRagged) != 0) return false;

    // Unlike a `Fetch`, this reads a word twice rather than ask whether it needs two, which takes branches.
    Word low[kCount];
    Word high[kCount];
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      low[k] = machine_.template load<Word>(kIsAligned ? addresses[k] : word_at(addresses[k]));
      if constexpr (!kIsAligned)
        high[k] = machine_.template load<Word>(word_at(addresses[k] + chunks[k].length - 1));
    }
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      if constexpr (!kIsAligned) low[k] = shifted(low[k], high[k], addresses[k]);
      const Word word = spread(low[k], chunks[k].staged);
      if (k * kThreads + thread < loads.count) machine_.share(chunks[k].staged & -kWord, word);
    }
    return true;
  }

  RESTRIDE_KERNEL void load_ragged(uint32_t thread) const {
    const StagedJob job = this->job();
    RESTRIDE_KEEP_LOOP
    for (uint32_t i = thread; i < job.loads.count; i += kThreads) {
      const auto chunk = machine_.template table<Chunk>(job.loads.first, i);
      const auto origin = machine_.template table<Origin>(job.origins, chunk.cursor);
      const WholeWords inside = WholeWords::of(machine_.address(origin.slot), origin);
      const Word word = load_anywhere(machine_, address_of(chunk) & ~kRagged, chunk.length, inside);
      machine_.share(chunk.staged & -kWord, spread(word, chunk.staged));
    }
  }

  // Moves each lane to the bank that `staged` asks for.
  RESTRIDE_KERNEL static Word spread(Word word, uint32_t staged) {
    RESTRIDE_UNROLL
    for (uint32_t apart = 1; apart <= 2; ++apart) {
      const Word before = word;
      RESTRIDE_UNROLL
      for (uint32_t i = 0; i < 4; ++i)
        word.lanes[i] = (staged & apart * kLane) != 0 ? before.lanes[i ^ apart] : before.lanes[i];
    }
    return word;
  }

  RESTRIDE_KERNEL Word output_word(uint32_t aligned) const {
    return machine_.template shared<Word>(kOutputAt + aligned);
  }
  RESTRIDE_KERNEL Word output_word(uint32_t aligned, uint32_t shift) const {
    return shifted(output_word(aligned), output_word(aligned + kWord), shift);
  }

  template <bool kIsAligned>
  RESTRIDE_KERNEL void store_words(uint32_t thread) const {
    const List stores = job().stores;
    if (thread >= stores.count) return;
    Chunk chunks[kWordsPerThread];
    read_chunks(stores, thread, chunks);
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kWordsPerThread; ++k) {
      const Address address = address_of(chunks[k]);
      const uint32_t skipped = kIsAligned ? 0 : short_of_word(address);
      const Word word = kIsAligned ? output_word(chunks[k].staged) : output_word(chunks[k].staged, skipped);
      if (k * kThreads + thread < stores.count && (kIsAligned || skipped + kWord <= chunks[k].length))
        machine_.store(address + skipped, word);
    }
  }

  RESTRIDE_KERNEL void store_edges(uint32_t thread) const {
    const StagedJob job = this->job();
    const bool is_tail = thread % 2 != 0;
    uint32_t rest = tile_;
    if (job.tiles_per_row.take_remainder(rest) != (is_tail ? job.tiles_per_row.value - 1 : 0)) return;
    RESTRIDE_KEEP_LOOP
    for (uint32_t i = thread; i < job.edges.count; i += kThreads) {
      const auto end = machine_.template table<Chunk>(job.edges.first, i);
      const Address address = address_of(end);
      const Edge edge = Edge::at(address, is_tail, end.length);
      if (edge.length == 0) continue;
      const uint32_t at = end.staged + edge.offset;
      PartialStore(address + edge.offset, edge.length, output_word(at - at % kWord, at % kWord))
          .run(machine_);
    }
  }

  Machine& machine_;
  const TableOffset job_at_;
  const uint32_t tile_;
};

}  // namespace restride::cuda
