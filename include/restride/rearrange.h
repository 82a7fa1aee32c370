// einops' pattern language.
#pragma once

#include <string_view>

#include "restride/value.h"

namespace restride {

struct AxisSize {
  std::string_view name;
  int64_t size;
};

/// Splits, reorders, merges and repeats axes: `rearrange(x, "b (h p) w c -> b h (p w c)", {{"p", 4}})`.
///
/// Each side lists axes: a name, a group in parentheses, `1` or `()` for an axis of extent 1, and at most one
/// `...` for the rest. A name or a number that is only on the right repeats the data, as in `einops.repeat`.
/// `sizes` gives the extents that the shape does not.
RESTRIDE_API Value rearrange(const Value& x, std::string_view pattern, Span<AxisSize> sizes = {});

}  // namespace restride
