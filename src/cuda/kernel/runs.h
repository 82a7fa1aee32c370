// Long runs go straight through registers. The words of all runs are numbered through, and a tile is a range
// of them, so a warp stays full whatever the length.
#pragma once

#include "cuda/kernel/words.h"

namespace restride::cuda {

/// The addresses of a job's runs.
template <class Index, class Machine>
class Runs {
 public:
  using Offset = std::make_signed_t<Index>;

  struct Position {
    Index run;
    Offset src = 0;
    Offset dst = 0;
    bool is_word = false;
  };

  RESTRIDE_KERNEL Runs(Machine& machine, TableOffset job)
      : machine_(machine),
        job_(machine.template table<RunsJob<Index>>(job)),
        source_(machine.address(job_.source.slot) + job_.source.offset),
        target_(machine.address(job_.target.slot) + job_.target.offset),
        inside_(WholeWords::of(machine.address(job_.source.slot), job_.source)) {}

  RESTRIDE_KERNEL Index first_word_of(uint32_t tile) const {
    const Index repeat = job_.repeats.take_remainder(tile);
    return (repeat * job_.tiles_per_repeat + tile) * kTileWords;
  }

  RESTRIDE_KERNEL bool has_edges() const { return past_word(target_ | job_.misalignment) != 0; }

  /// Moves word `first` and the same thread's next few. Returns whether it left one to `move_ragged_word`.
  template <size_t kCount>
  RESTRIDE_KERNEL bool move_words(Index first) const {
    Position words[kCount];
    locate_words(first, words);
    Fetch fetches[kCount];
    bool is_any_ragged = false;
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      const Address source = source_ + words[k].src;
      const bool is_inside = inside_.hold(source, kWord);
      is_any_ragged |= words[k].is_word && !is_inside;
      fetches[k].start(machine_, source, words[k].is_word && is_inside ? kWord : 0);
    }
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      if (fetches[k].is_started()) machine_.store(target_ + words[k].dst, fetches[k].finish());
    }
    return is_any_ragged;
  }

  RESTRIDE_KERNEL void move_ragged_word(Index number) const {
    Position word[1];
    locate_words(number, word);
    const Address source = source_ + word->src;
    if (word->is_word && !inside_.hold(source, kWord))
      machine_.store(target_ + word->dst, load_bytes(machine_, source, kWord));
  }

  /// Both ends of each run whose first word is in the tile.
  RESTRIDE_KERNEL void move_edges(Index first_word, uint32_t thread) const {
    const Divisor<Index> words = job_.words_per_run;
    const Index first_run = words.divide(first_word + words.value - 1);
    const Index end_run = smaller(words.divide(first_word + kTileWords + words.value - 1), job_.runs);
    RESTRIDE_KEEP_LOOP
    for (uint32_t i = thread; first_run + i / 2 < end_run; i += kThreads)
      move_edge(first_run + i / 2, i % 2 != 0);
  }

 private:
  template <size_t kCount>
  RESTRIDE_KERNEL void locate_runs(Position (&positions)[kCount]) const {
    RESTRIDE_KEEP_LOOP
    for (uint32_t i = 0; i < job_.loop_count; ++i) {
      const auto loop = machine_.template table<RunLoop<Index>>(job_.loops, i);
      RESTRIDE_UNROLL
      for (Position& position : positions) {
        const auto step = static_cast<Offset>(loop.extent.take_remainder(position.run));
        position.src += step * loop.src;
        position.dst += step * loop.dst;
      }
    }
  }

  // A run's words are the aligned ones of its destination, so a misaligned run may lack its last.
  template <size_t kCount>
  RESTRIDE_KERNEL void locate_words(Index first, Position (&words)[kCount]) const {
    Index within[kCount];
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      words[k].run = first + k * kThreads;
      within[k] = job_.words_per_run.take_remainder(words[k].run) * kWord;
      if (words[k].run >= job_.runs) within[k] = job_.length;
    }
    locate_runs(words);
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kCount; ++k) {
      const Index at = within[k] + short_of_word(target_ + words[k].dst);
      words[k].is_word = at + kWord <= job_.length;
      words[k].src += static_cast<Offset>(at & job_.position_mask);
      words[k].dst += static_cast<Offset>(at);
    }
  }

  RESTRIDE_KERNEL void move_edge(Index run, bool is_tail) const {
    Position start[] = {{run}};
    locate_runs(start);
    const Index end = is_tail ? job_.length : 0;
    const Edge edge = Edge::at(target_ + start->dst + end, is_tail, smaller(job_.length, Index{kWord}));
    if (edge.length == 0) return;
    const Index at = end + edge.offset;
    const Address source = source_ + start->src + (at & job_.position_mask);
    const Word word = load_anywhere(machine_, source, edge.length, inside_);
    PartialStore(target_ + start->dst + at, edge.length, word).run(machine_);
  }

  Machine& machine_;
  const RunsJob<Index> job_;
  const Address source_;
  const Address target_;
  const WholeWords inside_;
};

template <class Index, class Machine>
RESTRIDE_KERNEL void move_runs(Machine& machine, TableOffset job, uint32_t tile) {
  // Wide indices leave registers for fewer words at a time.
  constexpr uint32_t kBatch = sizeof(Index) == 4 ? kWordsPerThread : kWordsPerThread / 2;
  // Each step reads the job anew, which is cheaper than keeping it in registers.
  const auto runs = [&] { return Runs<Index, Machine>(machine, job); };
  machine.for_each_thread([&](uint32_t thread) {
    const Index first_word = runs().first_word_of(tile);
    bool is_any_ragged = false;
    RESTRIDE_KEEP_LOOP
    for (uint32_t k = 0; k < kWordsPerThread; k += kBatch)
      is_any_ragged |= runs().template move_words<kBatch>(first_word + k * kThreads + thread);
    RESTRIDE_KEEP_LOOP
    for (uint32_t k = 0; is_any_ragged && k < kWordsPerThread; ++k)
      runs().move_ragged_word(first_word + k * kThreads + thread);
    if (runs().has_edges()) runs().move_edges(first_word, thread);
  });
}

}  // namespace restride::cuda
