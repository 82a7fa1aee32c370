// Each way into the library, as a call that can be repeated under stress and says whether its result is
// right.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace restride::test {

struct Call {
  std::string name;
  /// Any number of threads may call it at once.
  std::function<bool()> is_right;
};

/// With a tensor of `rows` by 300 floats, which threads share from about a thousand rows.
std::vector<Call> every_kind_of_call(int64_t rows);

}  // namespace restride::test
