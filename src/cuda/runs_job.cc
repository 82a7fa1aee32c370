#include "cuda/jobs.h"
#include "tensor/shape.h"

namespace restride::cuda {
namespace {

template <class Index>
Job write_job(Family family, const Nest& nest, int64_t words_per_run, TableWriter& tables) {
  using Offset = std::make_signed_t<Index>;
  const Copy& copy = nest.copies.front();
  const Track& source = nest.sources[copy.source];
  const Track& target = nest.targets[copy.target];

  std::vector<RunLoop<Index>> loops;
  int64_t low_bits = copy.length;
  for (size_t loop = nest.extents.size(); loop-- > 0;) {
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
  return {tables.add(jobs), ceil_div(nest.steps() * words_per_run, kTileWords)};
}

}  // namespace

Job write_runs_job(const Nest& nest, TableWriter& tables) {
  const Copy& copy = nest.copies.front();
  const int64_t words_per_run = std::max<int64_t>(copy.length / kWord, 1);
  int64_t largest = (nest.steps() + 1) * words_per_run;
  for (const Track* track : {&nest.sources[copy.source], &nest.targets[copy.target]}) {
    int64_t span = copy.length;
    for (size_t loop = 0; loop < nest.extents.size(); ++loop)
      span += (nest.extents[loop] - 1) * std::abs(track->strides[loop]);
    largest = std::max(largest, span);
  }
  // The threads of the last tile count on past the end.
  return largest + kTileBytes <= INT32_MAX
             ? write_job<uint32_t>(Family::narrow_runs, nest, words_per_run, tables)
             : write_job<uint64_t>(Family::wide_runs, nest, words_per_run, tables);
}

}  // namespace restride::cuda
