#include "packing/instances.h"

#include <utility>

namespace restride::test {
namespace {

/// Writes down lifetimes as a network runs, one kernel a step.
class Recorder {
 public:
  size_t run(int64_t output_bytes, const std::vector<size_t>& inputs) {
    const int64_t step = std::ssize(buffers_);
    for (const size_t input : inputs) buffers_[input].upper = step + 1;
    buffers_.push_back({step, step + 1, output_bytes, 64});
    return buffers_.size() - 1;
  }
  const Buffers& buffers() const { return buffers_; }

 private:
  Buffers buffers_;
};

}  // namespace

Buffers random_buffers(uint64_t seed, int count, int64_t longest, int64_t largest, Ints alignments) {
  Dice dice(seed);
  Buffers buffers(count);
  for (PackBuffer& buffer : buffers) {
    buffer.lower = dice.roll(0, count - 1);
    buffer.upper = buffer.lower + dice.roll(1, longest);
    buffer.size = dice.roll(1, largest);
    buffer.alignment = alignments[dice.roll(0, std::ssize(alignments) - 1)];
  }
  return buffers;
}

Buffers perfect_packing(uint64_t seed, int count, int64_t side) {
  Dice dice(seed);
  Buffers pieces{{0, side, side}};
  const auto area = [&](int64_t i) { return (pieces[i].upper - pieces[i].lower) * pieces[i].size; };
  while (std::ssize(pieces) < count) {
    const int64_t one = dice.roll(0, std::ssize(pieces) - 1);
    const int64_t other = dice.roll(0, std::ssize(pieces) - 1);
    PackBuffer& piece = pieces[area(one) > area(other) ? one : other];
    const auto [lower, upper, size, alignment] = piece;
    if (upper - lower < 3 || size < 3) continue;
    const int64_t early = dice.roll(lower + 1, upper - 2);
    const int64_t late = dice.roll(early + 1, upper - 1);
    const int64_t low = dice.roll(1, size - 2);
    const int64_t high = dice.roll(low + 1, size - 1);
    const int64_t cut = dice.roll(0, 4);
    if (cut < 2) {
      piece.upper = early;
      pieces.push_back({early, upper, size});
    } else if (cut < 4) {
      piece.size = low;
      pieces.push_back({lower, upper, size - low});
    } else {
      piece = {early, late, high - low};
      pieces.insert(
          pieces.end(),
          {{lower, late, low}, {late, upper, high}, {early, upper, size - high}, {lower, early, size - low}});
    }
  }
  return pieces;
}

Buffers network(uint64_t seed, int count) {
  Dice dice(seed);
  Recorder net;
  std::vector<size_t> skips;
  size_t x = net.run(3 * 224 * 224 * 4, {});
  while (std::ssize(net.buffers()) < count) {
    const int64_t side = 7 << dice.roll(0, 3);
    const int64_t channels = 8 * dice.roll(2, 24) * 56 / side;
    const int64_t bytes = side * side * 4 * channels;
    x = net.run(bytes, {x});
    std::vector<size_t> features{x};
    const int64_t kind = dice.roll(0, 2);
    for (int64_t layer = dice.roll(2, 12); layer > 0; --layer) {
      if (kind == 0) {  // residual, with a small gate
        const size_t wide = net.run(bytes * dice.roll(1, 4), {x});
        const size_t gate = net.run(channels * 4 + 4, {wide});
        features = {x = net.run(bytes, {x, net.run(bytes, {wide, gate})})};
      } else if (kind == 1) {  // dense
        const size_t joined = net.run(bytes + bytes / 8 * (std::ssize(features) - 1), features);
        features.push_back(net.run(bytes / 8, {net.run(bytes / 2, {joined})}));
      } else {  // branches
        features.push_back(net.run(bytes / 8 * dice.roll(1, 3), {net.run(bytes / dice.roll(1, 4), {x})}));
      }
    }
    if (!skips.empty() && dice.roll(0, 2) == 0) {
      features.push_back(skips.back());
      skips.pop_back();
    }
    x = net.run(bytes, features);
    if (skips.size() < 4 && dice.roll(0, 2) == 0) skips.push_back(x);
  }
  Buffers buffers = net.buffers();
  for (PackBuffer& buffer : buffers) {
    if (dice.roll(0, 4) == 0) buffer.upper += dice.roll(1, 30);  // kept alive by a view
  }
  return buffers;
}

Buffers shuffled(Buffers buffers, uint64_t seed) {
  Dice dice(seed);
  for (int64_t i = std::ssize(buffers) - 1; i > 0; --i) std::swap(buffers[i], buffers[dice.roll(0, i)]);
  return buffers;
}

Buffers time_reversed(Buffers buffers) {
  // Complementing reverses the order like negating, and cannot overflow.
  for (PackBuffer& buffer : buffers) buffer = {~buffer.upper, ~buffer.lower, buffer.size, buffer.alignment};
  return buffers;
}

}  // namespace restride::test
