#pragma once

#include <memory>
#include <utility>

#include "restride/tensor.h"

namespace restride {

struct Node;

/// A tensor that has not been moved yet: an input, or an operation on other values. Operations check their
/// arguments at once but touch no data until `copy` or a `Plan` runs them. Values are immutable, cheap to
/// copy and safe to share between threads.
class RESTRIDE_API Value {
 public:
  /// An input whose address comes later, in `Plan::run`.
  explicit Value(TensorDesc desc);
  /// An input in the caller's memory, which must stay valid until the value has been run.
  Value(ConstView view);
  Value(View view);
  /// For the library's own use.
  explicit Value(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  DType dtype() const;
  const Dims& shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  int64_t size() const;
  /// Operations keep the layout of their first operand as long as they keep its rank.
  const Layout& layout() const;
  /// A dense tensor that can hold this value.
  TensorDesc dense_desc() const { return {dtype(), shape(), layout()}; }

  const std::shared_ptr<const Node>& node() const { return node_; }

 private:
  std::shared_ptr<const Node> node_;
};

}  // namespace restride
