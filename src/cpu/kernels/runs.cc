// Runs: copies of adjacent bytes, through the cache or past it. Heads and tails are overlapping moves.
#include "cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/runs.cc"
#include <hwy/foreach_target.h>

#include "cpu/kernels/step_groups-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

template <int kBytes, Fit kFit>
void copy_run(const Tables& tables, Cursor& cursor) {
  const int64_t offset = tables.segments[0].offset, length = tables.segments[0].length;
  const int64_t dst_step = cursor.dst_step, src_step = cursor.src_step[0];
  do {
    std::byte* dst = cursor.dst;
    const std::byte* src = cursor.src[0] + offset;
    for (int64_t left = cursor.count; left > 0; --left, dst += dst_step, src += src_step) {
      copy_fitted<kBytes, kFit>(dst, src, length);
    }
  } while (cursor.next());
}

Kernel run_kernel(int64_t length) {
  return with_fit(length, []<int kBytes, Fit kFit>() -> Kernel { return copy_run<kBytes, kFit>; });
}

template <int kSteps, class Move>
HWY_INLINE void for_each_copy(std::span<const Copy> copies, const StepGroup& steps, Move move) {
  for (const Copy& copy : copies) {
    std::byte* dst = steps.dst + copy.at;
    const std::byte* src = steps.source(copy.stream) + copy.offset;
    const int64_t src_step = steps.src_step[copy.stream];
    RESTRIDE_UNROLL for (int i = 0; i < kSteps; ++i, dst += steps.dst_step, src += src_step) {
      keep_in_registers(dst, src);
      move(dst, src);
    }
  }
}

template <int kSteps, int kBytes = kWidth>
HWY_INLINE void copy_group(int length, std::span<const Copy> copies, const StepGroup& steps) {
  if (length == kBytes) {
    for_each_copy<kSteps>(
        copies, steps, [](std::byte* dst, const std::byte* src) HWY_ATTR { copy_exactly<kBytes>(dst, src); });
  } else if constexpr (kBytes > 1) {
    copy_group<kSteps, kBytes / 2>(length, copies, steps);
  }
}

template <int kSteps>
HWY_INLINE void copy_list(const Tables& tables, StepGroup steps) {
  const Copy* next = tables.copies.data();
  for (const Segment& segment : tables.segments) {
    const Copy& copy = *next++;
    for (int i = 0; i < kSteps; ++i) {
      copy_long(steps.dst + i * steps.dst_step + copy.at,
                steps.source(copy.stream) + i * steps.src_step[copy.stream] + copy.offset, segment.length);
    }
  }
  for (const CopyGroup group : tables.copy_groups) {
    copy_group<kSteps>(group.length, {next, next + group.count}, steps);
    next += group.count;
  }
}

// Sorted by length, the copies need no branch each.
void copy_run_list(const Tables& tables, Cursor& cursor) {
  for_each_step_group<false, 4, 1>(
      cursor, [&]<int kSteps>(StepGroup steps) HWY_ATTR { copy_list<kSteps>(tables, steps); });
}

HWY_INLINE void store_past_cache(std::byte* dst, const void* src) {
  for (int at = 0; at < kLine; at += kWidth) {
    hn::Stream(load<kWidth>(static_cast<const std::byte*>(src) + at), Bytes<kWidth>(),
               reinterpret_cast<uint8_t*>(dst + at));
  }
}

// The line's other bytes may be anyone's. An ordinary store would first fetch them, and hold up all later
// ones.
void write_part_of_line(std::byte* dst, const std::byte* src, int64_t bytes) {
#if HWY_ARCH_X86
  if (bytes >= 4) {
    const auto move_word = [&](int64_t at) {
      int word = 0;
      std::memcpy(&word, src + at, sizeof(word));
      _mm_stream_si32(reinterpret_cast<int*>(dst + at), word);
    };
    for (int64_t at = 0; at + 4 < bytes; at += 4) move_word(at);
    return move_word(bytes - 4);
  }
#endif
  copy_any(dst, src, bytes);
}

void write_waiting(LineWriter& writer) {
  if (writer.waiting == 0) return;
  write_part_of_line(writer.next - writer.waiting, reinterpret_cast<const std::byte*>(writer.line.bytes),
                     writer.waiting);
  writer.waiting = 0;
}

void copy_past_cache(LineWriter& writer, std::byte* dst, const std::byte* src, int64_t bytes,
                     Prefetcher& prefetcher) {
  if (dst != writer.next) write_waiting(writer);
  writer.next = dst + bytes;
  auto* const line = reinterpret_cast<std::byte*>(writer.line.bytes);

  int64_t at = std::min(bytes, static_cast<int64_t>(-reinterpret_cast<uintptr_t>(dst) % kLine));
  if (at != 0 && writer.waiting == 0) {
    write_part_of_line(dst, src, at);
  } else if (at != 0) {
    copy_any(line + writer.waiting, src, at);
    writer.waiting = (writer.waiting + at) % kLine;
    if (writer.waiting == 0) store_past_cache(dst + at - kLine, line);
  }
  Prefetcher in_registers = prefetcher;
  constexpr int64_t kBurst = 4;
  for (; at + kBurst * kLine <= bytes; at += kBurst * kLine) {
    in_registers.keep_pace(kBurst);
    RESTRIDE_UNROLL for (int64_t i = 0; i < kBurst * kLine; i += kLine)
        store_past_cache(dst + at + i, src + at + i);
  }
  in_registers.keep_pace((bytes - at + kLine - 1) / kLine);
  for (; at + kLine <= bytes; at += kLine) store_past_cache(dst + at, src + at);
  prefetcher = in_registers;
  if (at < bytes) {
    copy_any(line, src + at, bytes - at);
    writer.waiting = bytes - at;
  }
}

void copy(std::byte* dst, const std::byte* src, int64_t bytes) { copy_any(dst, src, bytes); }
void fence() { hwy::FlushStream(); }

void install(Kernels& kernels) {
  kernels.vector_width = kWidth;
  kernels.run = run_kernel;
  kernels.run_list = copy_run_list;
  kernels.copy_past_cache = copy_past_cache;
  kernels.finish_lines = write_waiting;
  kernels.fence = fence;
  kernels.copy = copy;
}

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {
const Installers kInstallRuns = RESTRIDE_PER_TARGET(install);
}
#endif
