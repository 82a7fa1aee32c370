// Interleaving n planes is the transpose of a matrix of n vectors, in place. Catanzaro, Keller and Garland
// (PPoPP 2014) split that into steps which suit registers:
//
// 1. Each lane rotates through the vectors, so that no two elements of a vector are bound for the same lane.
//    That is needed only if n shares a factor with the number of lanes.
// 2. Each vector is permuted, which brings every element to its final lane.
// 3. Each lane rotates again. Now the vectors are the lines of the result, in a fixed order.
//
// A rotation is a few rounds of blends. To take planes apart, the steps run backwards.
#include <bit>
#include <numeric>

#include "cpu/patches.h"
#include "tensor/shape.h"

namespace restride::cpu {
namespace {

void add_rotation(uint64_t* masks, uint64_t bytes, int distance) {
  for (; distance != 0; distance >>= 1, ++masks) *masks |= distance % 2 * bytes;
}

void fill_tables(Patch& patch, int planes, bool takes_apart, const Permuter& permuter) {
  const int size = patch.element_size, lanes = static_cast<int>(kLine) / size;
  const int common = std::gcd(planes, lanes), lanes_alike = lanes / common;
  for (int lane = 0; lane < lanes; ++lane) {
    const uint64_t bytes = ((uint64_t{1} << size) - 1) << lane * size;
    add_rotation(patch.rotations.planar, bytes, lane / lanes_alike);
    add_rotation(patch.rotations.packed, bytes, lane % planes);
  }
  patch.indices.reserve(planes);
  for (int vector = 0; vector < planes; ++vector) {
    patch.rotations.lines[(vector * lanes - vector * common / planes) % planes] =
        static_cast<uint8_t>(vector);
    Window window{{}, ~uint64_t{0}, 0, 0, 0};
    for (int lane = 0, plane = vector; lane < lanes; plane = (plane + 1) % planes) {
      for (const int end = lane + lanes_alike; lane < end; ++lane) {
        const int planar = lane * size, packed = (lane * planes + plane) * size % static_cast<int>(kLine);
        uint8_t* const to = window.index.bytes + (takes_apart ? planar : packed);
        std::iota(to, to + size, takes_apart ? packed : planar);
      }
    }
    permuter.encode(window);
    patch.indices.push_back(window.index);
  }
}

std::optional<Patching> try_planes(const TileShape& shape, int64_t planes, bool takes_apart,
                                   const Kernels& kernels, double cycles_to_beat) {
  const int size = shape.element_size;
  const Permuter& permuter = kernels.permuters.front();
  const int64_t length = takes_apart ? shape.elements : shape.rows;
  if (kLane % size != 0 || size % permuter.granule != 0 || planes > kMaxPlanes || length * size < kLine)
    return std::nullopt;
  const Cover cover = (takes_apart ? kernels.deinterleave : kernels.interleave)[planes];
  if (cover == nullptr) return std::nullopt;

  const int rounds = std::countr_zero(std::bit_ceil<uint64_t>(planes)) + std::countr_zero<uint64_t>(planes);
  const double cycles = static_cast<double>(ceil_div(length * size, kLine)) *
                        (3 + static_cast<double>(planes) * (2 + 0.42 * rounds));
  if (cycles >= cycles_to_beat) return std::nullopt;
  Patching patching{{{cover, nullptr, size, 0, shape.rows, 0, shape.elements}}, shape.elements, cycles};
  fill_tables(patching.patches.front(), static_cast<int>(planes), takes_apart, permuter);
  return patching;
}

}  // namespace

std::optional<Patching> try_interleave(const TileShape& shape, const Kernels& kernels,
                                       double cycles_to_beat) {
  if (shape.row_pitch != int64_t{shape.elements} * shape.element_size) return std::nullopt;
  return try_planes(shape, shape.elements, false, kernels, cycles_to_beat);
}

std::optional<Patching> try_deinterleave(const TileShape& shape, const Kernels& kernels,
                                         double cycles_to_beat) {
  const int64_t planes = shape.element_pitch / shape.element_size;
  if (planes < shape.rows) return std::nullopt;
  return try_planes(shape, planes, true, kernels, cycles_to_beat);
}

}  // namespace restride::cpu
