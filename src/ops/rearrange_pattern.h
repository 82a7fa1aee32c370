// The syntax of `rearrange`.
#pragma once

#include <string_view>

#include "restride/small_vector.h"

namespace restride {

/// The name in errors.
inline constexpr const char* kRearrange = "rearrange";

/// An axis that the pattern does not split further.
struct PatternAxis {
  /// Empty for a number.
  std::string_view name;
  /// Known at first only for a number.
  int64_t size = -1;
  /// The axis of the tensor that it is part of.
  int group = 0;
  /// Tells apart the axes that an ellipsis stands for.
  int index = 0;

  bool is_ellipsis() const { return name == "..."; }
};

struct PatternSide {
  SmallVector<PatternAxis, 12> axes;
  /// `1` and `()` are groups without axes.
  int groups = 0;
  bool has_ellipsis = false;
  bool is_ellipsis_grouped = false;
};

struct Pattern {
  PatternSide left;
  PatternSide right;
};

/// The names point into `pattern`. Errors say only what is wrong: the caller adds the pattern and the shape.
Pattern parse_pattern(std::string_view pattern);

/// Replaces the ellipsis of a side, if it has one, by `count` axes.
PatternSide expand_ellipsis(const PatternSide& side, int count);

}  // namespace restride
