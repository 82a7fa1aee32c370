#include "cuda/reorder_table.h"

#include <bit>

#include "cuda/kernel/casts.h"
#include "cuda/shuffles.h"
#include "tensor/shape.h"

namespace restride::cuda {
namespace {

using fuse::Loop;
using fuse::Piece;

// The most bytes, up to a lane, that always stay together and aligned.
int64_t granule_of(const Piece& piece) {
  if (piece.loops.empty() || piece.loops.back().dst != 1 || piece.loops.back().src != 1) return 1;
  int64_t low_bits = 4 | piece.dst | piece.src | piece.loops.back().extent;
  for (const Loop& loop : std::span(piece.loops).first(piece.loops.size() - 1))
    low_bits |= loop.dst | loop.src;
  return low_bits & -low_bits;
}

void count_in_granules(Piece& piece, int64_t granule) {
  if (granule == 1) return;
  piece.loops.back() = {piece.loops.back().extent / granule, granule, granule};
  if (piece.loops.back().extent == 1) piece.loops.pop_back();
}

void spell_out(std::span<const Loop> loops, int64_t dst, int64_t src, int unit_bits, uint16_t* offsets) {
  const Loop loop = loops.empty() ? Loop{1, 0, 0} : loops.front();
  for (int64_t i = 0; i < loop.extent; ++i, dst += loop.dst, src += loop.src) {
    if (loops.size() > 1) {
      spell_out(loops.subspan(1), dst, src, unit_bits, offsets);
    } else {
      offsets[dst >> unit_bits] = src;
    }
  }
}

Sources sources_of(fuse::Pieces& pieces, int64_t bytes, Casts casts) {
  int64_t unit = casts.numbers == 0 ? kLane : size_of(casts.last());
  for (Piece& piece : pieces) fuse::normalize(piece);
  if (casts.numbers == 0) {
    for (const Piece& piece : pieces) unit = std::min(unit, granule_of(piece));
    for (Piece& piece : pieces) count_in_granules(piece, unit);
  }
  Sources sources{static_cast<uint32_t>(unit), {}};
  sources.offsets.resize(round_up(bytes / unit, kWarp * GatherBatch::kCount), Sources::kUnused);
  for (const Piece& piece : pieces)
    spell_out(piece.loops, piece.dst, piece.src, std::countr_zero(sources.unit), sources.offsets.data());
  return sources;
}

// What a gather reads, one instruction after another.
std::vector<uint16_t> reads_of(const Sources& sources) {
  const size_t per_lane = std::max(kLane / sources.unit, 1U);
  std::vector<uint16_t> reads(sources.offsets.size());
  uint16_t offset = 0;  // padding repeats a neighbour's read, which is free
  auto read = reads.begin();
  for (size_t first = 0; first < reads.size(); first += kWarp * per_lane) {
    for (size_t part = first; part < first + per_lane; ++part) {
      for (size_t thread = 0; thread < kWarp; ++thread) {
        const uint16_t next = sources.offsets[part + thread * per_lane];
        *read++ = offset = next == Sources::kUnused ? offset : next;
      }
    }
  }
  return reads;
}

std::vector<uint16_t> reads_of(const Shuffles& shuffles) {
  std::vector<uint16_t> reads;
  for (size_t first = 0; first < shuffles.steps.size(); first += kWarp) {
    for (size_t lane = 0; lane < shuffles.lanes_read; ++lane) {
      for (size_t i = first; i < first + kWarp; ++i)
        reads.push_back(shuffles.steps[std::min(i, shuffles.steps.size() - 1)].from[lane]);
    }
  }
  return reads;
}

// Costs count the lines that pass through the L1 cache, which holds both shared memory and the tables.
double cost_of(const Sources& sources, const Banks& banks) {
  const double bytes_per_unit = sizeof(uint16_t) + kLane * banks.turns() + sources.unit;
  return static_cast<double>(sources.offsets.size()) * bytes_per_unit / kLine;
}

double cost_of(const Shuffles& shuffles, const Banks& banks) {
  const double lanes = shuffles.lanes_read * banks.turns() + shuffles.lanes_written;
  const double bytes_per_step = sizeof(Shuffle) + sizeof(ShufflePicks) + kLane * lanes;
  return static_cast<double>(shuffles.steps.size()) * bytes_per_step / kLine;
}

void write_shuffles(Shuffles& shuffles, const Banks& banks, StagedJob& job, TableWriter& tables) {
  for (Shuffle& step : shuffles.steps) {
    for (uint16_t& from : step.from) from = banks.place(from);
  }
  job.reorder = Reorder::shuffle;
  job.steps = tables.add_list(shuffles.steps);
  job.picks = tables.add(shuffles.picks);
  job.lanes_read = shuffles.lanes_read;
  job.lanes_written = shuffles.lanes_written;
}

Reorder gather_for(uint32_t unit, Casts casts) {
  if (casts.numbers == 0)
    return unit == 1 ? Reorder::gather1 : unit == 2 ? Reorder::gather2 : Reorder::gather4;
  for (; casts.numbers != 0; casts = casts.rest()) {
    if (casts.first() == Number::f64) return Reorder::cast_doubles;
  }
  return Reorder::cast;
}

std::vector<GatherBatch> batches_of(std::span<const uint16_t> reads, const Banks& banks) {
  std::vector<GatherBatch> batches(reads.size() / GatherBatch::kCount);
  for (size_t i = 0; i < reads.size(); ++i) {
    const size_t instruction = i / kWarp;
    GatherBatch& batch = batches[instruction / GatherBatch::kCount * kWarp + i % kWarp];
    batch.from[instruction % GatherBatch::kCount] = banks.place(reads[i]);
  }
  return batches;
}

}  // namespace

Banks write_reorder(fuse::Pieces pieces, int64_t bytes, StagedJob& job, TableWriter& tables) {
  const Sources sources = sources_of(pieces, bytes, job.casts);
  const std::vector<uint16_t> reads = reads_of(sources);
  const Banks banks(reads);
  if (job.casts.numbers == 0 && sources.unit < kLane) {
    Shuffles shuffles(sources);
    const Banks shuffle_banks(reads_of(shuffles));
    if (cost_of(shuffles, shuffle_banks) < cost_of(sources, banks)) {
      write_shuffles(shuffles, shuffle_banks, job, tables);
      return shuffle_banks;
    }
  }
  job.reorder = gather_for(sources.unit, job.casts);
  job.steps = tables.add_list(batches_of(reads, banks));
  return banks;
}

}  // namespace restride::cuda
