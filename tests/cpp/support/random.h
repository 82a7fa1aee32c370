#pragma once

#include <cstring>
#include <initializer_list>

#include "reference/array.h"

namespace restride::test {

/// SplitMix64. Unlike the standard distributions, it gives the same draws with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) { state_ = next(); }

  uint64_t next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  /// Both bounds are included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(next() % static_cast<uint64_t>(high - low + 1));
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
    std::iota(order.begin(), order.end(), 0);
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
  uint64_t state_;
};

}  // namespace restride::test
