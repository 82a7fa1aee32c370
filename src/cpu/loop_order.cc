#include "cpu/loop_order.h"

#include "cpu/footprint.h"

namespace restride::cpu {
namespace {

// How near the next read must be for blocking to pay, and how much is written between two such reads. All
// three are empirical.
constexpr int64_t kNearInCache = kLine / 2;
constexpr int64_t kNearInMemory = 1024;
constexpr int64_t kBlockBytes = 2048;
// Reads at this stride use four sets of L1 at most, and are soon evicted.
constexpr int64_t kCrowdingStride = 1024;
// What L2 keeps of the source. Blocks take half of that.
constexpr int64_t kCachedBytes = 512 << 10;
// Stretches under this length share much of their lines with their neighbours.
constexpr int64_t kShortStretch = 2 * kLine;
// Output stretches of this length may be written in any order.
constexpr int64_t kLongStretch = 1024;
constexpr int64_t kPageBytes = 4096;

// How far one step of a loop moves the furthest of a band's streams.
int64_t source_distance(const BandLoop& loop) {
  int64_t furthest = 0;
  for (const int64_t stride : loop.src) furthest = std::max(furthest, std::abs(stride));
  return furthest;
}

// For a loop that reads on so closely that L1, or the hardware's prefetcher, should see it soon.
std::optional<int64_t> short_block(const Band& band, const Recipe& recipe, Residence residence) {
  // A tile has both sides covered already, unless it bypasses the cache and is free to follow its source.
  const bool is_tile = recipe.family == Family::tile;
  if (is_tile && recipe.bypassing_kernel == nullptr) return std::nullopt;
  const auto outer = std::span(band.loops).first(band.loops.size() - 1);
  const BandLoop& nearest = *std::ranges::min_element(outer, {}, source_distance);
  if (source_distance(nearest) >= source_distance(band.loops.back()) ||
      source_distance(nearest) > (residence == Residence::memory || is_tile ? kNearInMemory : kNearInCache))
    return std::nullopt;
  if (is_tile) return 1;
  const bool crowds_sets = source_distance(band.loops.back()) % kCrowdingStride == 0;
  return std::max<int64_t>(kBlockBytes / (crowds_sets ? 4 : 1) / band.step_bytes(),
                           band.step_bytes() >= kBlockBytes / 2 ? 1 : 8);
}

// For a band that would otherwise read lines again once they have left L2.
std::optional<int64_t> long_block(const Band& band) {
  if (band.bytes() < kCachedBytes / 32) return std::nullopt;
  Footprint reads = Footprint::reading(band);
  int64_t steps = 1;
  size_t outer = band.loops.size();
  for (; outer > 0; --outer) {
    const BandLoop& loop = band.loops[outer - 1];
    const int64_t bytes = reads.lines() * kLine;
    const int64_t growth =
        std::min(bytes, std::ssize(reads.stretches()) * std::min(source_distance(loop), bytes));
    const int64_t taken =
        growth == 0 ? loop.extent : std::clamp<int64_t>((kCachedBytes - bytes) / growth + 1, 1, loop.extent);
    reads.repeat(taken, loop.src);
    steps *= taken;
    if (taken < loop.extent) break;
  }
  if (outer == 0) return std::nullopt;
  steps = std::max<int64_t>(steps / 2, 1);

  const int64_t read = reads.stretches().front().length;
  const int64_t written = std::min(written_stretch(band), written_stretch(band, band.loops.size()) * steps);
  const auto reads_again = [&](const BandLoop& loop) {
    return source_distance(loop) < (read < kShortStretch ? read + kLine : 1);
  };
  // What lies beside a stretch may also be another band's, which then goes along.
  const bool pays = (read < kPageBytes && written >= kLongStretch) ||
                    std::ranges::any_of(std::span(band.loops).first(outer), reads_again);
  return pays ? std::optional(steps) : std::nullopt;
}

// A count near `steps` that divides `extent`, or else `steps`.
int64_t even_part(int64_t extent, int64_t steps) {
  for (int64_t away = 0; away <= std::min<int64_t>(steps / 2, 32); ++away) {
    for (const int64_t count : {steps + away, steps - away}) {
      if (extent % count == 0) return count;
    }
  }
  return steps;
}

// Kernels lose time at the end of each stretch, so a block of the next loop takes the place of a very short
// one.
void lengthen_stretches(Band& band, std::vector<Band>& leftovers) {
  const BandLoop& inner = band.loops.back();
  const int64_t bytes = band.step_bytes() * inner.extent;
  const size_t next = band.loops.size() - 2;
  if (inner.extent > 4 || bytes > 4 * kLine || !band.overlap.empty() ||
      band.loops[next].extent < 4 * inner.extent)
    return;
  const int64_t block = kBlockBytes * 4 / bytes;
  // The outermost loop stays so, for threads to share.
  if (next == 0 && band.loops[0].extent < 2 * block) return;
  band.split_loop(next, even_part(band.loops[next].extent, block), leftovers);
  std::swap(band.loops[next + 1], band.loops[next + 2]);
  band.simplify_loops();
}

}  // namespace

void order_loops(Band& band, const Recipe& recipe, Residence residence, std::vector<Band>& leftovers) {
  if (band.loops.size() < 2) return;
  std::optional<int64_t> block = short_block(band, recipe, residence);
  if (!block && residence == Residence::memory) block = long_block(band);
  if (!block) {
    if (residence == Residence::cache && band.casts.empty() && recipe.family == Family::shuffle)
      lengthen_stretches(band, leftovers);
    return;
  }

  // The innermost loops, up to that many steps, stay in output order. The others follow the source.
  int64_t steps = *block;
  size_t outer = band.loops.size();
  const bool has_overlap = !band.overlap.empty();
  for (bool must_stay = has_overlap; outer > 0 && (must_stay || band.loops[outer - 1].extent < 2 * steps);
       --outer, must_stay = false)
    steps = std::max<int64_t>(steps / band.loops[outer - 1].extent, 1);
  // In cache only the near ones do, so that a thread's share of the steps stays one part of the output.
  const int64_t far = residence == Residence::cache ? kNearInCache + 1 : INT64_MAX;
  const auto distance = [&](const BandLoop& loop) { return std::min(source_distance(loop), far); };
  const auto sorted = std::span(band.loops).first(outer);
  if (std::ranges::is_sorted(sorted, std::greater(), distance)) return;
  const int64_t extent = sorted.back().extent;
  steps = even_part(extent, steps);
  const bool is_nearest =
      distance(sorted.back()) == distance(*std::ranges::min_element(sorted, {}, distance));
  // A band with an overlap can leave nothing over.
  if (steps > 1 && !is_nearest && (!has_overlap || extent % steps == 0))
    band.split_loop(outer - 1, steps, leftovers);
  std::ranges::stable_sort(std::span(band.loops).first(outer), std::greater(), distance);
  if (!has_overlap) band.simplify_loops();
}

}  // namespace restride::cpu
