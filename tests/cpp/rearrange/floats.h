#pragma once

#include <deque>
#include <numeric>
#include <vector>

#include "restride/restride.h"

namespace restride::test {

inline std::vector<float> elements_of(const Value& value) {
  std::vector<float> elements(value.size());
  copy(value, View(elements.data(), value.shape()));
  return elements;
}

/// Makes inputs, and keeps their memory.
class Floats {
 public:
  Value keep(std::vector<float> elements, Ints shape) {
    return ConstView(memory_.emplace_back(std::move(elements)).data(), shape);
  }

  /// 1, 2, 3 and so on, so that no element equals the padding.
  Value numbered(Ints shape) {
    std::vector<float> elements(TensorDesc(f32, shape).size());
    std::iota(elements.begin(), elements.end(), 1.0F);
    return keep(std::move(elements), shape);
  }

 private:
  std::deque<std::vector<float>> memory_;
};

}  // namespace restride::test
