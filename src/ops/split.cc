#include "ops/axis_map.h"
#include "restride/ops.h"
#include "tensor/shape.h"

namespace restride {
namespace {

void check_count(const char* operation, int64_t parts) {
  if (parts < 1 || parts > kMaxParts)
    fail(operation, "the number of parts must be 1 to ", kMaxParts, ", not ", parts);
}

std::vector<Value> cut(const Value& x, Ints sizes, int axis) {
  std::vector<Value> parts;
  parts.reserve(sizes.size());
  int64_t offset = 0;
  for (const int64_t size : sizes) {
    parts.push_back(window_along("split", x, axis, offset, 1, size));
    offset += size;
  }
  return parts;
}

Dims even_sizes(const char* operation, int64_t extent, int64_t parts) {
  check_count(operation, parts);
  Dims sizes(parts, extent / parts);
  for (int64_t i = 0; i < extent % parts; ++i) ++sizes[i];
  return sizes;
}

}  // namespace

std::vector<Value> split(const Value& x, int64_t parts, int64_t axis) {
  const int along = normalize_axis("split", axis, x.rank());
  const Dims sizes = even_sizes("split", x.shape()[along], parts);
  if (sizes.front() != sizes.back())
    fail("split", "axis ", along, " of shape ", x.shape(), " does not divide into ", parts, " equal parts");
  return cut(x, sizes, along);
}

std::vector<Value> array_split(const Value& x, int64_t parts, int64_t axis) {
  const int along = normalize_axis("array_split", axis, x.rank());
  return cut(x, even_sizes("array_split", x.shape()[along], parts), along);
}

std::vector<Value> split_at(const Value& x, Ints indices, int64_t axis) {
  check_count("split", std::ssize(indices) + 1);
  // Each part is a Python slice, so indices may be negative, unordered or past the end.
  std::vector<Index> window(normalize_axis("split", axis, x.rank()) + 1, Range{});
  std::vector<Value> parts;
  parts.reserve(indices.size() + 1);
  std::optional<int64_t> start;
  for (size_t i = 0; i <= indices.size(); ++i) {
    const auto stop = i < indices.size() ? std::optional(indices[i]) : std::nullopt;
    window.back() = Range{start, stop};
    parts.push_back(index(x, window));
    start = stop;
  }
  return parts;
}

std::vector<Value> split_sizes(const Value& x, Ints sizes, int64_t axis) {
  const int along = normalize_axis("split", axis, x.rank());
  if (!sizes.empty()) check_count("split", std::ssize(sizes));
  Dims resolved(sizes);
  int64_t* unknown = nullptr;
  int64_t rest = x.shape()[along];
  for (int64_t& size : resolved) {
    if (size < -1 || (size == -1 && unknown != nullptr))
      fail("split", "sizes ", sizes, " may have one -1 and no other negative size");
    if (size == -1) {
      unknown = &size;
    } else if (rest >= 0) {
      rest -= size;
    }
  }
  if (rest < 0 || (rest > 0 && unknown == nullptr))
    fail("split", "sizes ", sizes, " do not add up to axis ", along, " of shape ", x.shape());
  if (unknown != nullptr) *unknown = rest;
  return cut(x, resolved, along);
}

}  // namespace restride
