#include "cuda/table_writer.h"

#include "tensor/shape.h"

namespace restride::cuda {
namespace {

// A turn of this many tiles reads and writes about 4 MiB, a small part of the L2 cache.
constexpr int64_t kTilesPerTurn = 128;
// A job may leave one seat of each turn empty, so turns grow with the number of jobs.
constexpr int64_t kTilesPerTurnAndJob = 32;
constexpr int64_t kMostBlocks = INT32_MAX;

}  // namespace

TableOffset TableWriter::add_bytes(std::string_view added) {
  // A warp reads a long list a line at a time.
  const int64_t alignment = added.size() > kLine ? kLine : kWord;
  const auto end = static_cast<TableOffset>(round_up(std::ssize(bytes_), alignment));
  const auto [known, is_new] = by_hash_.try_emplace(std::hash<std::string_view>()(added), end);
  if (!is_new && std::string_view(bytes_).substr(known->second, added.size()) == added) return known->second;
  if (bytes_.size() + added.size() > INT32_MAX) fail("plan", "the tables for a GPU would take over 2 GiB");
  bytes_.resize(end);
  bytes_.append(added);
  bytes_.resize(round_up(std::ssize(bytes_), kWord));
  return end;
}

uint16_t TableWriter::slot_of(fuse::Place place) {
  const auto [slot, is_new] = slots_.try_emplace(place, places_.size());
  if (is_new) places_.push_back(place);
  return slot->second;
}

Origin TableWriter::origin(const Track& track, int64_t offset, int64_t length) {
  if (!track.is_constant()) return {offset, track.readable.begin, track.readable.end, slot_of(track.place)};
  std::string pattern;
  while (std::ssize(pattern) < length) pattern += program_.constants[track.place.index];
  const int64_t begin = add_bytes(pattern);
  return {begin, begin, begin + round_up(length, kWord), slot_of({fuse::Space::constant, 0})};
}

Launch TableWriter::finish_launch(std::span<const Job> jobs) {
  int64_t tiles = 0;
  for (const Job& job : jobs) {
    tiles += job.tiles;
    if (tiles + tiles / kTilesPerTurnAndJob > kMostBlocks)
      fail("plan", "the outputs are too large for a GPU: they need over 2^31 blocks of threads");
  }
  const int64_t turns =
      jobs.size() == 1
          ? tiles
          : std::max<int64_t>(tiles / std::max(kTilesPerTurn, kTilesPerTurnAndJob * std::ssize(jobs)), 1);
  std::vector<Seat> seats;
  for (const Job& job : jobs) {
    const auto tiles_per_turn = static_cast<uint64_t>(ceil_div(job.tiles << 32, turns));
    for (uint32_t i = 0; uint64_t{i} << 32 < tiles_per_turn; ++i)
      seats.push_back({tiles_per_turn, i, job.at});
  }
  slots_.clear();
  return {{nullptr, add(seats), Divisor<uint32_t>::of(seats.size())},
          static_cast<uint32_t>(turns * seats.size()),
          std::exchange(places_, {})};
}

}  // namespace restride::cuda
