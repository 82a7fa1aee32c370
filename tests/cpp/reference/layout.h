#pragma once

#include <string>

#include "reference/array.h"

namespace restride::reference {

/// The axes of a tensor as they lie in memory, from a valid layout name. An empty name is row-major.
class PhysicalAxes {
 public:
  PhysicalAxes(const std::string& layout, const Shape& logical_shape);

  Shape shape() const;
  /// The logical shape with each blocked axis rounded up to whole blocks.
  const Shape& padded_shape() const { return padded_shape_; }
  /// Where a logical index lies, given a stride for each physical axis.
  int64_t offset(const Shape& index, const Shape& strides) const;

 private:
  /// Counts `index[logical] / unit % extent`.
  struct Axis {
    size_t logical;
    int64_t extent;
    int64_t unit;
  };

  std::vector<Axis> axes_;
  Shape padded_shape_;
};

}  // namespace restride::reference
