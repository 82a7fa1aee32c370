#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

namespace restride::test {

/// libFuzzer takes an abort, like an uncaught exception, for a finding and saves the input.
inline void require(bool holds, const std::string& claim) {
  if (holds) return;
  std::fprintf(stderr, "It does not hold that %s\n", claim.c_str());
  std::abort();
}

}  // namespace restride::test
