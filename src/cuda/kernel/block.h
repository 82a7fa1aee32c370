#pragma once

#include "cuda/kernel/runs.h"
#include "cuda/kernel/staged.h"

namespace restride::cuda {

/// The whole kernel. Every choice here is the same for all threads of the block.
template <class Machine>
RESTRIDE_KERNEL void run_block(Machine& machine, const Grid& grid, uint32_t block) {
  uint32_t turn = block;
  const uint32_t seat_number = grid.seats_per_turn.take_remainder(turn);
  const auto seat = machine.template table<Seat>(grid.seats, seat_number);
  const uint32_t tile = static_cast<uint32_t>(turn * seat.tiles_per_turn >> 32) + seat.tile_in_turn;
  if (tile >= static_cast<uint32_t>((turn + 1) * seat.tiles_per_turn >> 32)) return;

  switch (machine.template table<Family>(seat.job)) {
    case Family::narrow_runs: return move_runs<uint32_t>(machine, seat.job, tile);
    case Family::wide_runs: return move_runs<uint64_t>(machine, seat.job, tile);
    case Family::staged: return StagedTile<Machine>(machine, seat.job, tile).run();
  }
}

}  // namespace restride::cuda
