#pragma once

#include <cstring>
#include <initializer_list>
#include <span>

#include "reference/array.h"

namespace restride::test {

/// SplitMix64. Unlike the standard distributions, it gives the same draws with every standard library.
class Random {
 public:
  Random(uint64_t seed) : state_(seed) { state_ = next(); }
  /// Takes its choices from a fuzzer's bytes while they last, so that changing a byte changes one choice.
  explicit Random(std::span<const uint8_t> choices) : state_(0), choices_(choices) {}

  uint64_t next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /// Both bounds are included.
  int64_t between(int64_t low, int64_t high) {
    const auto count = static_cast<uint64_t>(high - low) + 1;
    return low + static_cast<int64_t>((choices_.empty() ? next() : take_choice(count)) % count);
  }
  bool one_in(int64_t n) { return between(1, n) == 1; }

  template <class List>
  auto pick(const List& items) {
    return std::data(items)[between(0, std::ssize(items) - 1)];
  }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return pick<std::initializer_list<T>>(items);
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (int64_t i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[between(0, i)]);
  }
  reference::Shape permutation(int64_t n) {
    reference::Shape order(n);
    std::ranges::iota(order, 0);
    shuffle(order);
    return order;
  }

  void fill(reference::Bytes& bytes) {
    for (size_t at = 0; at < bytes.size(); at += 8) {
      const uint64_t word = next();
      std::memcpy(&bytes[at], &word, std::min<size_t>(8, bytes.size() - at));
    }
  }

 private:
  uint64_t take_choice(uint64_t count) {
    uint64_t choice = 0;
    for (uint64_t most = count - 1; most > 0 && !choices_.empty(); most >>= 8) {
      choice = choice << 8 | choices_.front();
      choices_ = choices_.subspan(1);
    }
    return choice;
  }

  uint64_t state_;
  std::span<const uint8_t> choices_;
};

}  // namespace restride::test
