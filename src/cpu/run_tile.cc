#include "cpu/run_tile.h"

namespace restride::cpu {
namespace {

// What one patch moves before the next, which shares lines with it.
constexpr int64_t kTurnBytes = 4096;

// Where each element of the first row is, seen from the first stream.
void locate(const Tables& tables, const Cursor& cursor, int64_t step, int64_t* sources) {
  int64_t distances[kMaxStreams];
  const auto address = [&](int64_t s) {
    return reinterpret_cast<intptr_t>(cursor.src[s]) + step * cursor.src_step[s];
  };
  for (int64_t s = 0; s < cursor.streams; ++s) distances[s] = address(s) - address(0);
  const int64_t* offset = tables.offsets.data();
  for (const uint8_t stream : tables.offset_streams) *sources++ = distances[stream] + *offset++;
}

void run_patches(const Tables& tables, Cursor& cursor, Cover Patch::* cover) {
  const bool streams_drift = std::ranges::any_of(std::span(cursor.src_step, cursor.streams),
                                                 [&](int64_t step) { return step != cursor.src_step[0]; });
  int64_t turn = streams_drift ? 1 : INT64_MAX;
  if (!streams_drift && tables.patches.size() > 1)
    turn = 1 + kTurnBytes / (tables.row_count * std::ssize(tables.offsets) * tables.element_size());

  int64_t located[kMaxTileLength + kLane];
  const int64_t* const sources = cursor.streams == 1 ? tables.offsets.data() : located;
  TileSteps steps{nullptr, cursor.dst_step,  cursor.rows, nullptr, cursor.src_step[0], sources,
                  0,       cursor.prefetcher};
  do {
    for (int64_t step = 0; step < cursor.count; step += steps.count) {
      if (cursor.streams > 1) locate(tables, cursor, step, located);
      steps.dst = cursor.dst + step * steps.dst_step;
      steps.src = cursor.src[0] + step * steps.src_step;
      steps.count = std::min(turn, cursor.count - step);
      for (const Patch& patch : tables.patches) (patch.*cover)(patch, steps);
    }
  } while (cursor.next());
}

}  // namespace

void run_tile(const Tables& tables, Cursor& cursor) { run_patches(tables, cursor, &Patch::cover); }

void run_bypassing_tile(const Tables& tables, Cursor& cursor) {
  run_patches(tables, cursor, &Patch::bypassing_cover);
}

}  // namespace restride::cpu
