#include "cuda/jobs.h"
#include "tensor/shape.h"

namespace restride::cuda {
namespace {

// A source that is shorter is still in the cache when it is next read.
constexpr int64_t kLongRepeatBytes = 4 * kTileBytes;

// Innermost first. Loops that repeat a long source go last; `repeats` is the product of their extents.
Dims order_loops(const Nest& nest, int64_t& repeats) {
  const Copy& copy = nest.copies.front();
  const Track& source = nest.sources[copy.source];
  Dims loops;
  Dims repeating;
  int64_t bytes = source.is_constant() ? 0 : copy.length;
  for (int64_t loop = std::ssize(nest.extents); loop-- > 0;) {
    const bool moves = source.strides[loop] != 0;
    (moves || bytes < kLongRepeatBytes ? loops : repeating).push_back(loop);
    if (moves) bytes *= nest.extents[loop];
  }
  for (const int64_t loop : repeating) {
    loops.push_back(loop);
    repeats *= nest.extents[loop];
  }
  return loops;
}

template <class Index>
Job write_job(Family family, const Nest& nest, int64_t words_per_run, TableWriter& tables) {
  using Offset = std::make_signed_t<Index>;
  const Copy& copy = nest.copies.front();
  const Track& source = nest.sources[copy.source];
  const Track& target = nest.targets[copy.target];

  std::vector<RunLoop<Index>> loops;
  int64_t low_bits = copy.length;
  int64_t repeats = 1;
  for (const int64_t loop : order_loops(nest, repeats)) {
    loops.push_back({Divisor<Index>::of(nest.extents[loop]), static_cast<Offset>(source.strides[loop]),
                     static_cast<Offset>(target.strides[loop])});
    low_bits |= target.strides[loop];
  }

  std::vector<RunsJob<Index>> jobs(1);
  RunsJob<Index>& job = jobs.front();
  job.family = family;
  job.loop_count = loops.size();
  job.loops = tables.add(loops);
  job.misalignment = low_bits % kWord;
  job.source = tables.origin(source, copy.src, nest.repeats(source) ? 2 * kWord : copy.length);
  job.target = tables.origin(target, copy.dst, 0);
  job.runs = nest.steps();
  job.length = copy.length;
  job.words_per_run = Divisor<Index>::of(words_per_run);
  job.position_mask = nest.repeats(source) ? kWord - 1 : ~Index{0};
  const int64_t tiles_per_repeat = ceil_div(nest.steps() * words_per_run, kTileWords * repeats);
  job.repeats = tile_divisor(repeats);
  job.tiles_per_repeat = tiles_per_repeat;
  return {tables.add(jobs), tiles_per_repeat * repeats};
}

}  // namespace

Job write_runs_job(const Nest& nest, TableWriter& tables) {
  const Copy& copy = nest.copies.front();
  const int64_t words_per_run = std::max<int64_t>(copy.length / kWord, 1);
  // The threads of the last tiles count on past the end.
  int64_t largest = 2 * (nest.steps() + 1) * words_per_run;
  for (const Track* track : {&nest.sources[copy.source], &nest.targets[copy.target]}) {
    int64_t span = copy.length;
    for (size_t loop = 0; loop < nest.extents.size(); ++loop)
      span += (nest.extents[loop] - 1) * std::abs(track->strides[loop]);
    largest = std::max(largest, span);
  }
  return largest + kTileBytes <= INT32_MAX
             ? write_job<uint32_t>(Family::narrow_runs, nest, words_per_run, tables)
             : write_job<uint64_t>(Family::wide_runs, nest, words_per_run, tables);
}

}  // namespace restride::cuda
