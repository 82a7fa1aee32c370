#include "cpu/loop_order.h"

namespace restride::cpu {
namespace {

// How near the next read must be for blocking to pay, and how much is written between two such reads. All
// three are empirical.
constexpr int64_t kNearInCache = kLine / 4;
constexpr int64_t kNearInMemory = 1024;
constexpr int64_t kBlockBytes = 2048;

int64_t source_distance(const Band& band, const BandLoop& loop) {
  int64_t furthest = 0;
  for (size_t stream = 0; stream < band.streams.size(); ++stream)
    furthest = std::max(furthest, std::abs(loop.src[stream]));
  return furthest;
}

}  // namespace

void order_loops(Band& band, const Recipe& recipe, bool overflows_cache, std::vector<Band>& leftovers) {
  // A tile has both sides covered already, unless it streams and is free to follow its source.
  if (recipe.family == Family::tile && recipe.streaming_kernel == nullptr) return;
  if (band.loops.size() < 2 || !band.overlap.empty()) return;
  size_t nearest = band.loops.size() - 1;
  for (size_t i = nearest; i-- > 0;) {
    if (source_distance(band, band.loops[i]) < source_distance(band, band.loops[nearest])) nearest = i;
  }
  const int64_t distance = source_distance(band, band.loops[nearest]);
  if (nearest + 1 == band.loops.size() || band.loops[nearest].targets != 0 ||
      distance > (overflows_cache ? kNearInMemory : kNearInCache))
    return;

  int64_t steps =
      recipe.family == Family::tile
          ? 1
          : std::max<int64_t>(kBlockBytes / band.step_bytes(), band.step_bytes() >= kBlockBytes / 2 ? 1 : 8);
  size_t loop = band.loops.size() - 1;
  for (; loop > nearest && band.loops[loop].extent < 2 * steps; --loop)
    steps = std::max<int64_t>(steps / band.loops[loop].extent, 1);
  if (loop == nearest) return;
  if (steps > 1) band.split_loop(loop, steps, leftovers);
  const auto first = band.loops.begin();
  std::rotate(first + static_cast<ptrdiff_t>(nearest), first + static_cast<ptrdiff_t>(nearest + 1),
              first + static_cast<ptrdiff_t>(loop + 1));
  band.simplify_loops();
}

}  // namespace restride::cpu
