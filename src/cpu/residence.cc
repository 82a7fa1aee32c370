#include "cpu/residence.h"

#include <algorithm>

#include "cpu/machine.h"

namespace restride::cpu {

Residence residence_of(const fuse::Program& program, const fuse::Pass& pass) {
  constexpr double kSureShare = 0.625;  // of the cache; empirical
  const auto cache = static_cast<double>(last_level_cache_bytes());
  double written = 0;
  for (const fuse::Store& store : pass) {
    for (const fuse::Piece& piece : store.pieces)
      written += static_cast<double>(piece.size() * store.dtype.size());
  }
  if (2 * written <= kSureShare * cache) return Residence::cache;

  std::vector<int> sources;
  for (const fuse::Store& store : pass) {
    for (const fuse::Piece& piece : store.pieces) sources.push_back(piece.source);
  }
  std::ranges::sort(sources);
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  double readable = 0;
  for (const int source : sources) readable += static_cast<double>(program.sources[source].readable.size());

  const double touched = written + std::min(written, readable);
  if (touched > cache) return Residence::memory;
  return touched > kSureShare * cache ? Residence::doubtful : Residence::cache;
}

}  // namespace restride::cpu
