#include "cuda/banks.h"

#include <algorithm>
#include <bit>
#include <bitset>

namespace restride::cuda {
namespace {

/// A bit for each bank.
using BankSet = uint32_t;

BankSet moved(BankSet banks, uint32_t key) {
  if ((key & 1) != 0) banks = (banks & 0x55555555) << 1 | (banks >> 1 & 0x55555555);
  if ((key & 2) != 0) banks = (banks & 0x33333333) << 2 | (banks >> 2 & 0x33333333);
  return std::rotl(banks, static_cast<int>(key / 4 * 4));
}

uint8_t key_that_avoids(BankSet taken, BankSet wanted) {
  uint8_t best = 0;
  int fewest = kWarp + 1;
  for (uint8_t key = 0; key < kWarp && fewest != 0; ++key) {
    if (const int clashes = std::popcount(moved(wanted, key) & taken); clashes < fewest) {
      best = key;
      fewest = clashes;
    }
  }
  return best;
}

}  // namespace

Banks::Banks(std::span<const uint16_t> reads) : turns_(sample_turns(reads)) {
  if (turns_ == 1) return;
  choose_keys(reads);
  const double turns = sample_turns(reads);
  if (turns >= turns_) keys_ = {};
  turns_ = std::min(turns, turns_);
}

// The first instruction that reads a line decides its key. Later ones mostly read the same lines further on.
void Banks::choose_keys(std::span<const uint16_t> reads) {
  std::bitset<kSourceBytes / kLine> has_key;
  for (; !reads.empty(); reads = reads.subspan(kWarp)) {
    const auto warp = reads.first<kWarp>();
    if (std::ranges::all_of(warp, [&](uint16_t offset) { return has_key[offset / kLine]; })) continue;
    BankSet taken = 0;
    std::array<BankSet, kSourceBytes / kLine> wanted = {};
    for (const uint16_t offset : warp) {
      BankSet& banks = has_key[offset / kLine] ? taken : wanted[offset / kLine];
      banks |= BankSet{1} << place(offset) / kLane % kWarp;
    }
    for (const uint16_t offset : warp) {
      const size_t line = offset / kLine;
      if (has_key[line]) continue;
      has_key[line] = true;
      keys_[line] = key_that_avoids(taken, wanted[line]);
      taken |= moved(wanted[line], keys_[line]);
    }
  }
}

double Banks::sample_turns(std::span<const uint16_t> reads) const {
  constexpr size_t kSamples = 24;
  const size_t instructions = reads.size() / kWarp;
  int turns = 0;
  int samples = 0;
  // An odd step meets every kind of instruction.
  for (size_t i = 0; i < instructions; i += instructions / kSamples | 1, ++samples) {
    std::bitset<kSourceBytes / kLane> is_read;
    std::array<int, kWarp> by_bank = {};
    for (const uint16_t offset : reads.subspan(i * kWarp, kWarp)) {
      const size_t lane = place(offset) / kLane;
      if (!is_read[lane]) ++by_bank[lane % kWarp];
      is_read[lane] = true;
    }
    turns += std::ranges::max(by_bank);
  }
  return static_cast<double>(turns) / samples;
}

}  // namespace restride::cuda
