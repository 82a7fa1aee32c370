#pragma once

#include <array>
#include <span>

#include "cuda/kernel/tables.h"

namespace restride::cuda {

/// Spreads a tile's source over the banks of shared memory, which serve one lane each at a time. Left in
/// order, the rows of a matrix would have a whole column in one bank.
///
/// Words stay in their line and lanes in their word, so loading a tile never meets a bank twice.
class Banks {
 public:
  /// `reads` are offsets in the source, `kWarp` for each instruction.
  explicit Banks(std::span<const uint16_t> reads);

  /// Where a byte of the source goes.
  uint16_t place(uint32_t offset) const {
    const uint32_t key = keys_[offset / kLine];
    return offset - offset % kLine + ((offset + key / 4 * kWord) % kLine ^ key % 4 * kLane);
  }

  /// The turns that one of the instructions takes, on average.
  double turns() const { return turns_; }

 private:
  void choose_keys(std::span<const uint16_t> reads);
  double sample_turns(std::span<const uint16_t> reads) const;

  /// A line is rotated by `key / 4` words, and `key % 4` flips bits in the number of each lane.
  std::array<uint8_t, kSourceBytes / kLine> keys_ = {};
  double turns_;
};

}  // namespace restride::cuda
