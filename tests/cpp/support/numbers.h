#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace restride::test {

using Numbers = std::vector<int32_t>;

/// 0, 1, and so on up to n - 1.
inline Numbers count_to(int64_t n) {
  Numbers numbers(n);
  std::ranges::iota(numbers, 0);
  return numbers;
}

}  // namespace restride::test
