// The step from a tile in source order to the tile in output order, within shared memory.
#pragma once

#include "cuda/kernel/tables.h"

namespace restride::cuda {

template <size_t kCount>
struct alignas(2 * kCount) GatherEntries {
  uint16_t offsets[kCount];  // in shared memory
};

/// Neighbouring threads make neighbouring lanes of four bytes, so they read near each other too.
template <class Granule, class Machine>
RESTRIDE_KERNEL void gather(Machine& machine, const StagedJob& job, uint32_t thread, uint32_t from_stage,
                            uint32_t to_stage) {
  constexpr uint32_t kCount = 4 / sizeof(Granule);
  constexpr uint32_t kBatch = kGatherBytes / 4 / kThreads;
  RESTRIDE_KEEP_LOOP
  for (uint32_t first = thread; 4 * first < job.bytes; first += kBatch * kThreads) {
    uint32_t lanes[kBatch] = {};
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kBatch; ++k) {
      const auto entries = machine.template table<GatherEntries<kCount>>(job.gather, first, k * kThreads);
      RESTRIDE_UNROLL
      for (uint32_t i = 0; i < kCount; ++i)
        lanes[k] |= uint32_t{machine.template shared<Granule>(from_stage + entries.offsets[i])}
                    << i * 32 / kCount;
    }
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kBatch; ++k)
      machine.share(to_stage + skewed(4 * first) + skewed(4 * k * kThreads), lanes[k]);
  }
}

RESTRIDE_KERNEL void transpose_lanes(uint32_t (&lanes)[2]) {
  const uint32_t first = pick_bytes(lanes[0], lanes[1], 0x5410);
  lanes[1] = pick_bytes(lanes[0], lanes[1], 0x7632);
  lanes[0] = first;
}

RESTRIDE_KERNEL void transpose_lanes(uint32_t (&lanes)[4]) {
  uint32_t left[] = {pick_bytes(lanes[0], lanes[1], 0x5140), pick_bytes(lanes[2], lanes[3], 0x5140)};
  uint32_t right[] = {pick_bytes(lanes[0], lanes[1], 0x7362), pick_bytes(lanes[2], lanes[3], 0x7362)};
  transpose_lanes(left);
  transpose_lanes(right);
  lanes[0] = left[0];
  lanes[1] = left[1];
  lanes[2] = right[0];
  lanes[3] = right[1];
}

/// Narrow elements gathered one by one down a column would queue at a few banks. Here each thread reads a
/// square block of them as whole lanes, and turns it in registers.
template <class Element, class Machine>
RESTRIDE_KERNEL void transpose(Machine& machine, const Matrix& matrix, uint32_t thread, uint32_t from_stage,
                               uint32_t to_stage) {
  constexpr uint32_t kSide = 4 / sizeof(Element);
  const uint32_t blocks = (matrix.rows + kSide - 1) / kSide * matrix.blocks_per_row.value;
  for (uint32_t block = thread; block < blocks; block += kThreads) {
    uint32_t down = block;
    const uint32_t across = matrix.blocks_per_row.take_remainder(down);
    uint32_t lanes[kSide];
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kSide; ++k) {
      const uint32_t row = smaller(down * kSide + k, matrix.rows - 1);
      lanes[k] =
          machine.template shared<uint32_t>(from_stage + skewed(row * matrix.source_pitch + 4 * across));
    }
    transpose_lanes(lanes);
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < kSide; ++k) {
      const uint32_t column = across * kSide + k;
      if (column < matrix.columns)
        machine.share(to_stage + skewed(column * matrix.target_pitch + 4 * down), lanes[k]);
    }
  }
}

}  // namespace restride::cuda
