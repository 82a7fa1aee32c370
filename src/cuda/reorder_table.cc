#include "cuda/reorder_table.h"

#include <array>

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

bool is_transposed_matrix(const Piece& piece, int64_t granule) {
  if (piece.loops.size() != 2 || piece.src != 0 || piece.dst != 0) return false;
  const Loop& across = piece.loops[0];
  const Loop& down = piece.loops[1];
  return across.src == granule && down.dst == granule && down.src > 0 && down.src % 4 == 0 &&
         across.dst % 4 == 0;
}

void spell_out(std::span<const Loop> loops, int64_t dst, int64_t src, int granule_bits, uint16_t* entries) {
  const Loop loop = loops.empty() ? Loop{1, 0, 0} : loops.front();
  for (int64_t i = 0; i < loop.extent; ++i, dst += loop.dst, src += loop.src) {
    if (loops.size() > 1) {
      spell_out(loops.subspan(1), dst, src, granule_bits, entries);
    } else {
      entries[dst >> granule_bits] = src;
    }
  }
}

// The turns that a few warps' reads take, given that a bank serves one lane of shared memory at a time.
int count_bank_turns(std::span<const uint16_t> entries, int64_t granule, bool is_straight) {
  constexpr size_t kWarp = 32;
  constexpr size_t kSampledWarps = 8;
  const size_t per_thread = 4 / granule;
  int turns = 0;
  for (size_t first = 0; first < kSampledWarps * kWarp * per_thread; first += kWarp * per_thread) {
    std::array<uint32_t, kWarp> lanes;
    for (size_t thread = 0; thread < kWarp; ++thread) {
      const uint32_t offset = entries[first + thread * per_thread];
      lanes[thread] = (is_straight ? offset : skewed(offset)) / 4;
    }
    std::ranges::sort(lanes);
    std::array<int, kWarp> by_bank = {};
    for (size_t i = 0; i < kWarp; ++i)
      by_bank[lanes[i] % kWarp] += i == 0 || lanes[i] != lanes[i - 1] ? 1 : 0;
    turns += std::ranges::max(by_bank);
  }
  return turns;
}

}  // namespace

void write_reorder(fuse::Pieces pieces, StagedJob& job, TableWriter& tables) {
  int64_t granule = 4;
  for (Piece& piece : pieces) {
    fuse::normalize(piece);
    granule = std::min(granule, granule_of(piece));
  }
  for (Piece& piece : pieces) count_in_granules(piece, granule);

  if (granule < 4 && pieces.size() == 1 && is_transposed_matrix(pieces.front(), granule)) {
    const Loop& across = pieces.front().loops[0];
    const Loop& down = pieces.front().loops[1];
    job.reorder = granule == 1 ? Reorder::transpose1 : Reorder::transpose2;
    job.matrix = {static_cast<uint32_t>(down.extent), static_cast<uint32_t>(across.extent),
                  static_cast<uint32_t>(down.src), static_cast<uint32_t>(across.dst),
                  Divisor<uint32_t>::of(ceil_div(across.extent * granule, 4))};
    return;
  }

  const int granule_bits = static_cast<int>(granule / 2);
  std::vector<uint16_t> entries(round_up(job.bytes, kGatherBytes) / granule);
  for (const Piece& piece : pieces)
    spell_out(piece.loops, piece.dst, piece.src, granule_bits, entries.data());
  job.reorder = granule == 1 ? Reorder::gather1 : granule == 2 ? Reorder::gather2 : Reorder::gather4;
  if (count_bank_turns(entries, granule, true) <= count_bank_turns(entries, granule, false)) {
    job.is_source_straight = 1;
  } else {
    for (uint16_t& offset : entries) offset = skewed(offset);
  }
  job.gather = tables.add(entries);
}

}  // namespace restride::cuda
