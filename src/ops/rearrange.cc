// A pattern is a reshape, a transpose, a broadcast and another reshape.
#include "restride/rearrange.h"

#include "ops/node.h"
#include "ops/rearrange_pattern.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

constexpr size_t kMaxPatternBytes = 4096;

/// The place of a named axis on a side, or -1.
int64_t find_axis(const PatternSide& side, std::string_view name, int index = 0) {
  const auto* found = std::find_if(side.axes.begin(), side.axes.end(), [&](const PatternAxis& axis) {
    return !name.empty() && axis.name == name && axis.index == index;
  });
  return found == side.axes.end() ? -1 : found - side.axes.begin();
}

void assign_sizes(Pattern& pattern, Span<AxisSize> sizes) {
  for (const auto& [name, size] : sizes) {
    PatternSide& side = find_axis(pattern.left, name) >= 0 ? pattern.left : pattern.right;
    const int64_t at = find_axis(side, name);
    if (at < 0 || side.axes[at].is_ellipsis())
      fail(kRearrange, "a size is given for '", name, "', which is no axis");
    if (size < 0) fail(kRearrange, "the size of '", name, "' is negative");
    if (side.axes[at].size >= 0) fail(kRearrange, "the size of '", name, "' is given twice");
    side.axes[at].size = size;
  }
}

/// Works out the one size in each group that may be missing.
void infer_sizes(PatternSide& left, const Dims& shape) {
  PatternAxis* next = left.axes.begin();
  for (int group = 0; group < left.groups; ++group) {
    PatternAxis* missing = nullptr;
    int64_t known = 1;
    for (; next != left.axes.end() && next->group == group; ++next) {
      if (next->size >= 0) {
        known = checked_mul(kRearrange, known, next->size);
      } else if (const PatternAxis* other = std::exchange(missing, next)) {
        fail(kRearrange, "give the size of '", other->name, "' or of '", next->name, "'");
      }
    }
    if (!missing && known != shape[group])
      fail(kRearrange, "axis ", group, " has extent ", shape[group], ", not ", known);
    if (!missing) continue;
    if (known == 0 || shape[group] % known != 0)
      fail(kRearrange, "axis ", group, " of extent ", shape[group], " does not divide by ", known);
    missing->size = shape[group] / known;
  }
}

Value apply_pattern(const Value& x, Pattern pattern, Span<AxisSize> sizes) {
  const int named = pattern.left.groups - pattern.left.has_ellipsis;
  if (pattern.left.has_ellipsis ? x.rank() < named : x.rank() != named)
    fail(kRearrange, "the left side has ", counted(named, "axis", "axes"), ", but the tensor has ", x.rank());
  assign_sizes(pattern, sizes);
  PatternSide left = expand_ellipsis(pattern.left, x.rank() - named);
  const PatternSide right = expand_ellipsis(pattern.right, x.rank() - named);
  for (const PatternAxis& axis : left.axes) {
    if (find_axis(right, axis.name, axis.index) >= 0) continue;
    fail(kRearrange, "'", axis.name.empty() ? text(axis.size) : axis.name,
         "' is only on the left, which would need a reduction");
  }
  infer_sizes(left, x.shape());

  Dims split, order, unrepeated, repeated, merged(right.groups, 1);
  for (const PatternAxis& axis : left.axes) split.push_back(axis.size);
  for (const PatternAxis& axis : right.axes) {
    const int64_t source = find_axis(left, axis.name, axis.index);
    if (source < 0 && axis.size < 0) fail(kRearrange, "give the size of the new axis '", axis.name, "'");
    if (source >= 0) order.push_back(source);
    unrepeated.push_back(source < 0 ? 1 : split[source]);
    repeated.push_back(source < 0 ? axis.size : split[source]);
    merged[axis.group] = checked_mul(kRearrange, merged[axis.group], repeated.back());
  }
  Value result = transposed(kRearrange, reshaped(kRearrange, x, split), order);
  if (order.size() < repeated.size())
    result = broadcast_to(reshaped(kRearrange, result, unrepeated), repeated);
  return with_layout_of(x, reshaped(kRearrange, result, merged));
}

}  // namespace

Value rearrange(const Value& x, std::string_view pattern, Span<AxisSize> sizes) {
  if (pattern.size() > kMaxPatternBytes)
    fail(kRearrange, "a pattern of ", pattern.size(), " bytes exceeds the limit of ", kMaxPatternBytes);
  try {
    return apply_pattern(x, parse_pattern(pattern), sizes);
  } catch (const Error& error) {
    std::string given;
    for (const auto& [name, size] : sizes) given += text(", ", name, "=", size);
    const std::string_view message = error.what();
    fail(error.kind(), kRearrange, message.substr(message.find(": ") + 2), " (pattern '", pattern,
         "', shape ", x.shape(), given, ")");
  }
}

}  // namespace restride
