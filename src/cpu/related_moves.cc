#include "cpu/related_moves.h"

#include <numeric>

namespace restride::cpu {
namespace {

// The span of one tensor that a move's steps start in.
struct Travel {
  fuse::Place place;
  int64_t begin;
  int64_t end;
  size_t move;
};

std::vector<Travel> travels_of(const std::vector<Move>& moves) {
  std::vector<Travel> all;
  all.reserve(2 * moves.size());
  for (size_t i = 0; i < moves.size(); ++i) {
    const Walk& walk = moves[i].walk();
    const BandLoop& outermost = walk.loops.front();
    const auto add = [&](fuse::Place place, std::pair<int64_t, int64_t> travel, int64_t outermost_stride) {
      // Turns line up only where a move advances through the tensor once, rather than sweeping it many times.
      const auto [lowest, highest] = travel;
      const int64_t advance = outermost.extent * std::abs(outermost_stride);
      if (advance != 0 && 2 * advance > highest - lowest) all.push_back({place, lowest, highest + 1, i});
    };
    std::pair written(walk.dst, walk.dst);
    for (const BandLoop& loop : walk.loops)
      (loop.dst < 0 ? written.first : written.second) += (loop.extent - 1) * loop.dst;
    add(walk.target, written, outermost.dst);
    for (int s = 0; s < std::ssize(walk.streams); ++s)
      add(walk.streams[s].place, walk.travel(s), outermost.src[s]);
  }
  return all;
}

}  // namespace

std::vector<size_t> gather_related(std::vector<Move>& moves) {
  if (moves.size() == 1) return {1};
  std::vector<size_t> leaders(moves.size());
  std::ranges::iota(leaders, 0);
  const auto leader = [&](size_t move) {
    while (leaders[move] != move) move = leaders[move] = leaders[leaders[move]];
    return move;
  };

  std::vector<Travel> all = travels_of(moves);
  std::ranges::sort(all, {}, [](const Travel& travel) { return std::pair(travel.place, travel.begin); });
  for (size_t i = 1; i < all.size(); ++i) {
    const Travel& earlier = all[i - 1];
    if (all[i].place != earlier.place || all[i].begin >= earlier.end) continue;
    all[i].end = std::max(all[i].end, earlier.end);
    const size_t a = leader(earlier.move);
    const size_t b = leader(all[i].move);
    leaders[std::max(a, b)] = std::min(a, b);
  }

  // The largest of a group goes first: it fetches lines in order, and the borders then find them in cache.
  std::vector<std::tuple<size_t, int64_t, size_t>> order;
  order.reserve(moves.size());
  for (size_t move = 0; move < moves.size(); ++move)
    order.emplace_back(leader(move), -moves[move].bytes(), move);
  if (!std::ranges::is_sorted(order)) {
    std::ranges::sort(order);
    std::vector<Move> gathered;
    gathered.reserve(moves.size());
    for (const auto& [group, size, move] : order) gathered.push_back(std::move(moves[move]));
    moves = std::move(gathered);
  }

  std::vector<size_t> ends;
  for (size_t i = 1; i <= order.size(); ++i) {
    if (i == order.size() || std::get<0>(order[i]) != std::get<0>(order[i - 1])) ends.push_back(i);
  }
  return ends;
}

}  // namespace restride::cpu
