// Running a chain backwards, for automatic differentiation.
#pragma once

#include <optional>
#include <vector>

#include "restride/value.h"

namespace restride {

/// A value that lies in a larger tensor: its element `i` on each axis is at `offsets + i * steps`.
struct Patch {
  Value value;
  Dims offsets;
  Dims steps;
};

/// Where a chain reads an element more than once, its gradient is a sum. The library only moves, so the
/// caller does the arithmetic, and returns a value made from the memory that holds the answer.
class RESTRIDE_API Adder {
 public:
  virtual ~Adder() = default;
  /// Sums over an axis, which is dropped.
  virtual Value sum(const Value& x, int axis) = 0;
  /// Adds the patches to zeros of `shape`. Steps are positive.
  virtual Value add(Ints shape, Span<Patch> patches) = 0;
};

/// The gradient of each of `inputs`, given one for each of `results`; nothing for an input that none of them
/// depends on. `adder` is called where an element is read again, or where no few straight cuts separate the
/// windows that are read of one value. No input's data is read.
RESTRIDE_API std::vector<std::optional<Value>> pull_back(Span<Value> inputs, Span<Value> results,
                                                         Span<Value> gradients, Adder& adder);

}  // namespace restride
