#pragma once

#include "cuda/kernel/portable.h"

namespace restride::cuda {

/// Division by a multiplication and a shift, for dividends and divisors whose top bit is clear.
template <class Index>
struct Divisor {
  Index value;
  /// 2^(bits - 1 + shift) / value, rounded up.
  Index magic;

  static Divisor of(Index value) {
    const int bits = 8 * sizeof(Index) - 1 + bit_width(static_cast<Index>(value - 1));
    const auto power = __extension__ static_cast<unsigned __int128>(1) << bits;
    return {value, static_cast<Index>((power + value - 1) / value)};
  }

  RESTRIDE_KERNEL Index divide(Index n) const {
    return multiply_high(static_cast<Index>(2 * n), magic) >> bit_width(static_cast<Index>(value - 1));
  }

  /// Leaves the quotient in `n`.
  RESTRIDE_KERNEL Index take_remainder(Index& n) const {
    const Index quotient = divide(n);
    const Index remainder = n - quotient * value;
    n = quotient;
    return remainder;
  }
};

}  // namespace restride::cuda
