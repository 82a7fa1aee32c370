// Seeded packing problems, for the tests and the benchmark. A seed gives the same problem everywhere.
#pragma once

#include <random>

#include "packing/checker.h"

namespace restride::test {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}
  /// From `low` to `high`, both included.
  int64_t roll(int64_t low, int64_t high) { return low + static_cast<int64_t>(engine_() % (high - low + 1)); }

 private:
  std::mt19937_64 engine_;
};

/// Starts are uniform over `count` steps, so about half of `longest` buffers are live at once.
Buffers random_buffers(uint64_t seed, int count, int64_t longest, int64_t largest, Ints alignments = {1});

/// A square of `side` steps and bytes cut into about `count` pieces, by straight cuts and by pinwheels, which
/// no straight cut separates. They fit `side` bytes with none to spare at any time.
Buffers perfect_packing(uint64_t seed, int count, int64_t side);

/// The tensors of a network of residual, dense and branching blocks with long skips, aligned to 64 bytes.
Buffers network(uint64_t seed, int count);

Buffers shuffled(Buffers buffers, uint64_t seed);
Buffers time_reversed(Buffers buffers);

}  // namespace restride::test
