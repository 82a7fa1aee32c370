#pragma once

#include <string_view>

#include "ops/chain.h"

namespace restride {

/// All that a plan depends on, as a list of numbers that can be read back in only one way. Addresses are no
/// part of it.
class PlanKey {
 public:
  PlanKey(const Chain& chain, Span<Value> results, Span<View> outs, Device device);

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(int64_t)};
  }

 private:
  void add(const Chain& chain, const Node& node);
  void add(DType dtype, const Dims& shape);
  void add(const TensorDesc& desc);

  SmallVector<int64_t, 512> words_;
};

}  // namespace restride
