// Reading a table costs as much as using it, so kernels whose tables are in memory do a few steps at once.
// Included once for each target.
#if defined(RESTRIDE_STEP_GROUPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef RESTRIDE_STEP_GROUPS_INL_H
#undef RESTRIDE_STEP_GROUPS_INL_H
#else
#define RESTRIDE_STEP_GROUPS_INL_H
#endif

#include "cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {

/// Where a few steps are.
struct StepGroup {
  std::byte* dst;
  int64_t dst_step;
  const std::byte* const* src;
  const int64_t* src_step;
};

/// Calls `move<kCount>(group)` for all steps of a cursor, in groups of the first of kCounts that fits.
template <bool kOneStream, int... kCounts, class Move>
HWY_INLINE void for_each_step_group(Cursor& cursor, Move move) {
  const int64_t streams = kOneStream ? 1 : cursor.streams;
  const int64_t first_src_step = cursor.src_step[0];
  const std::byte* src[kOneStream ? 1 : kMaxStreams];
  StepGroup group{nullptr, cursor.dst_step, src, kOneStream ? &first_src_step : cursor.src_step};
  do {
    int64_t left = cursor.count;
    group.dst = cursor.dst;
    for (int64_t s = 0; s < streams; ++s) src[s] = cursor.src[s];
    const auto run_groups = [&]<int kCount>() HWY_ATTR {
      for (; left >= kCount; left -= kCount, group.dst += kCount * group.dst_step) {
        move.template operator()<kCount>(group);
        for (int64_t s = 0; s < streams; ++s) src[s] += kCount * group.src_step[s];
      }
    };
    (run_groups.template operator()<kCounts>(), ...);
  } while (cursor.next());
}

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
