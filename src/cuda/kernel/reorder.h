// The step from a tile in source order to the tile in output order, within shared memory.
#pragma once

#include "cuda/kernel/casts.h"

namespace restride::cuda {

/// Shared memory starts with the tile in source order. This is where it lies in output order.
inline constexpr uint32_t kOutputAt = kSourceBytes;

/// Calls `make(batch, at)` for a thread's batches, each of which makes `bytes` in steps of `unit`. The first
/// step goes to `at`.
template <class Machine, class Make>
RESTRIDE_KERNEL void for_each_batch(Machine& machine, List batches, uint32_t thread, uint32_t bytes,
                                    uint32_t unit, Make make) {
  uint32_t at = kOutputAt + thread / kWarp * kWarp * bytes + thread % kWarp * unit;
  RESTRIDE_KEEP_LOOP
  for (uint32_t i = thread; i < batches.count; i += kThreads, at += kThreads * bytes)
    make(machine.template table<GatherBatch>(batches.first, i), at);
}

template <class Granule, class Machine>
RESTRIDE_KERNEL void gather(Machine& machine, List batches, uint32_t thread) {
  constexpr uint32_t kBytes = GatherBatch::kCount * sizeof(Granule);
  for_each_batch(machine, batches, thread, kBytes, kLane, [&](const GatherBatch& batch, uint32_t at) {
    Elements<uint32_t> granules;
    granules.read<Granule>(machine, batch);
    granules.write<Granule>(machine, at);
  });
}

template <class Bits, class Machine>
RESTRIDE_KERNEL void gather_and_cast(Machine& machine, List batches, Casts casts, uint32_t thread) {
  const uint32_t size = size_of(casts.last());
  for_each_batch(
      machine, batches, thread, GatherBatch::kCount * size, size < kLane ? kLane : size,
      [&](const GatherBatch& batch, uint32_t at) { Elements<Bits>::cast_batch(machine, casts, batch, at); });
}

/// Each hexadecimal digit of `digits` names one of sixteen bytes.
RESTRIDE_KERNEL uint32_t pick_bytes(const uint32_t (&lanes)[4], uint32_t digits) {
  return pick_bytes(pick_bytes(lanes[0], lanes[1], digits), pick_bytes(lanes[2], lanes[3], digits),
                    (digits >> 1 & 0x4444) | 0x3210);
}

/// Shared memory serves a byte no faster than a lane, so narrow elements are read as whole lanes if they can.
template <class Machine>
RESTRIDE_KERNEL void shuffle(Machine& machine, const StagedJob& job, uint32_t thread) {
  RESTRIDE_KEEP_LOOP
  for (uint32_t i = thread; i < job.steps.count; i += kThreads) {
    const auto step = machine.template table<Shuffle>(job.steps.first, i);
    const auto picks = machine.template table<ShufflePicks>(job.picks, i);
    uint32_t lanes[Shuffle::kLanes] = {};
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < Shuffle::kLanes; ++k) {
      if (k < job.lanes_read) lanes[k] = machine.template shared<uint32_t>(step.from[k]);
    }
    RESTRIDE_UNROLL
    for (uint32_t k = 0; k < Shuffle::kLanes; ++k) {
      if (k < job.lanes_written) machine.share(kOutputAt + step.to[k], pick_bytes(lanes, picks.digits[k]));
    }
  }
}

template <class Machine>
RESTRIDE_KERNEL void reorder(Machine& machine, const StagedJob& job, uint32_t thread) {
  switch (job.reorder) {
    case Reorder::gather1: return gather<uint8_t>(machine, job.steps, thread);
    case Reorder::gather2: return gather<uint16_t>(machine, job.steps, thread);
    case Reorder::gather4: return gather<uint32_t>(machine, job.steps, thread);
    case Reorder::cast: return gather_and_cast<uint32_t>(machine, job.steps, job.casts, thread);
    case Reorder::cast_doubles: return gather_and_cast<uint64_t>(machine, job.steps, job.casts, thread);
    case Reorder::shuffle: return shuffle(machine, job, thread);
  }
}

}  // namespace restride::cuda
