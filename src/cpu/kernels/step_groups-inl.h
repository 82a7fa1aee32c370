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
  const std::byte* const* src;  // at the start of the stretch
  const int64_t* src_step;
  int64_t first = 0;  // of the steps, in the stretch

  const std::byte* source(int stream) const { return src[stream] + first * src_step[stream]; }
};

/// Calls `move<kCount>(group)` for all steps of a cursor, in groups of the first of kCounts that fits.
template <bool kOneStream, int... kCounts, class Move>
HWY_INLINE void for_each_step_group(Cursor& cursor, Move move) {
  // Copies, which no store can change, stay in registers.
  const int64_t only_src_step = cursor.src_step[0];
  const std::byte* only_src = nullptr;
  StepGroup group{nullptr, cursor.dst_step, kOneStream ? &only_src : cursor.src,
                  kOneStream ? &only_src_step : cursor.src_step};
  do {
    const int64_t count = cursor.count;
    only_src = cursor.src[0];
    group.dst = cursor.dst;
    group.first = 0;
    const auto run_groups = [&]<int kCount>() HWY_ATTR {
      for (; group.first + kCount <= count; group.first += kCount, group.dst += kCount * group.dst_step)
        move.template operator()<kCount>(group);
    };
    (run_groups.template operator()<kCounts>(), ...);
  } while (cursor.next());
}

}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
