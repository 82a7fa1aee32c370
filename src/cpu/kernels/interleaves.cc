// Tiles between a few planes and their packed form, such as the channels of pixels. Unlike a square tile,
// they waste nothing at any count. `interleave_patch.cc` explains them. Only AVX-512 has the registers.
#include "cpu/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/interleaves.cc"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace restride::cpu::HWY_NAMESPACE {
namespace {

#if HWY_MAX_BYTES == 64
// Moves each byte through the vectors, by up to kRange - 1 of them, in rounds of 1, 2, 4 and so on.
template <int kPlanes, int kRange, int kDirection>
HWY_INLINE void rotate(Vector<kWidth>* vectors, const uint64_t* masks) {
  RESTRIDE_UNROLL for (int round = 0; 1 << round < kRange; ++round) {
    const hn::Mask<Bytes<kWidth>> moves{masks[round]};
    Vector<kWidth> moved[kPlanes];
    RESTRIDE_UNROLL for (int i = 0; i < kPlanes; ++i) moved[i] =
        hn::IfThenElse(moves, vectors[(i + kPlanes + kDirection * (1 << round)) % kPlanes], vectors[i]);
    RESTRIDE_UNROLL for (int i = 0; i < kPlanes; ++i) vectors[i] = moved[i];
  }
}

template <int kPlanes>
HWY_INLINE void permute(Vector<kWidth>* vectors, const VectorBytes* indices) {
  RESTRIDE_UNROLL for (int i = 0; i < kPlanes; ++i) vectors[i] =
      WidePermute::permute(vectors[i], load<kWidth>(&indices[i]));
}

// The most that the count of planes can share with the count of elements in a vector.
constexpr int common_factor(int planes) { return planes & -planes; }

// Calls `move(dst, src, i)` for each vector's worth of a side of `length` elements. The last overlaps.
template <int kPlanes, class Move>
HWY_INLINE void for_each_vector(const Patch& patch, const TileSteps& given, int64_t length, Move move) {
  const TileSteps steps = given;
  const int64_t lanes = kWidth / patch.element_size;
  for (int64_t step = 0; step < steps.count; ++step) {
    for (int64_t next = 0; next < length; next += lanes) {
      if (steps.prefetcher != nullptr) steps.prefetcher->keep_pace(kPlanes);
      move(steps.dst + step * steps.dst_step, steps.src + step * steps.src_step,
           std::min(next, length - lanes));
    }
  }
}

template <int kPlanes>
void interleave(const Patch& patch, const TileSteps& steps) {
  const Rotations rotations = patch.rotations;
  const VectorBytes* const indices = patch.indices.data();
  const int64_t size = patch.element_size;
  const int64_t *const rows = steps.rows, *const sources = steps.sources;
  for_each_vector<kPlanes>(
      patch, steps, patch.rows, [&](std::byte* dst, const std::byte* src, int64_t row) HWY_ATTR {
        dst += rows[row];
        src += row * size;
        const int64_t* planes = sources;
        const uint8_t* lines = patch.rotations.lines;
        keep_in_registers(dst, src, planes, lines);
        Vector<kWidth> vectors[kPlanes];
        RESTRIDE_UNROLL for (int i = 0; i < kPlanes; ++i) vectors[i] = load<kWidth>(src + planes[i]);
        rotate<kPlanes, common_factor(kPlanes), 1>(vectors, rotations.planar);
        permute<kPlanes>(vectors, indices);
        rotate<kPlanes, kPlanes, 1>(vectors, rotations.packed);
        RESTRIDE_UNROLL for (int i = 0; i < kPlanes; ++i) store<kWidth>(dst + lines[i] * kLine, vectors[i]);
      });
}

template <int kPlanes>
void deinterleave(const Patch& patch, const TileSteps& steps) {
  const Rotations rotations = patch.rotations;
  const VectorBytes* const indices = patch.indices.data();
  const int64_t size = patch.element_size,
                wanted = patch.rows, *const rows = steps.rows, *const sources = steps.sources;
  for_each_vector<kPlanes>(
      patch, steps, patch.elements, [&](std::byte* dst, const std::byte* src, int64_t element) HWY_ATTR {
        dst += element * size;
        src += sources[element];
        const int64_t* planes = rows;
        const uint8_t* lines = patch.rotations.lines;
        keep_in_registers(dst, src, planes, lines);
        Vector<kWidth> vectors[kPlanes];
        RESTRIDE_UNROLL for (int i = 0; i < kPlanes; ++i) vectors[i] = load<kWidth>(src + lines[i] * kLine);
        rotate<kPlanes, kPlanes, -1>(vectors, rotations.packed);
        permute<kPlanes>(vectors, indices);
        rotate<kPlanes, common_factor(kPlanes), -1>(vectors, rotations.planar);
        RESTRIDE_UNROLL for (int i = 0; i < kPlanes; ++i) {
          if (i == wanted) break;
          store<kWidth>(dst + planes[i], vectors[i]);
        }
      });
}

// Shuffles do as well for fewer planes.
template <int kPlanes = 4>
void install_from(Kernels& kernels) {
  kernels.interleave[kPlanes] = interleave<kPlanes>;
  kernels.deinterleave[kPlanes] = deinterleave<kPlanes>;
  if constexpr (kPlanes < kMaxPlanes) install_from<kPlanes + 1>(kernels);
}

void install(Kernels& kernels) { install_from(kernels); }
#else
void install(Kernels& /*kernels*/) {}
#endif

}  // namespace
}  // namespace restride::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace restride::cpu {
const Installers kInstallInterleaves = RESTRIDE_PER_TARGET(install);
}
#endif
