#include "graph/ports.h"

#include <bit>
#include <numeric>

#include "tensor/shape.h"

namespace restride::graph {
namespace {

using Rule = Stride::Rule;

constexpr int64_t kMaxAlignment = int64_t{1} << 30;

// `depth` counts memory positions from the innermost.
Stride rule_at(const Port& port, size_t depth) {
  if (port.strides.empty()) return Stride::compact();
  return depth < port.strides.size() ? port.strides[port.strides.size() - 1 - depth] : port.strides.front();
}

int64_t smallest_stride(Stride rule, int64_t compact) {
  if (rule.rule == Rule::fixed) return rule.bytes;
  return rule.rule == Rule::aligned ? round_up(std::abs(compact), rule.bytes) : compact;
}

bool allows(Stride rule, int64_t stride, int64_t compact) {
  if (rule.rule == Rule::aligned)
    return stride > 0 && stride % rule.bytes == 0 && stride >= std::abs(compact);
  return rule.rule == Rule::any || stride == smallest_stride(rule, compact);
}

bool same_blocks(const Layout& a, const Layout& b) {
  if (a.block_count() != b.block_count()) return false;
  for (int block = 0; block < a.block_count(); ++block) {
    if (a.block_axis(block) != b.block_axis(block) || a.block_size(block) != b.block_size(block))
      return false;
  }
  return true;
}

// Calls `visit(index into strides(), extent, rule, compact stride)` for the port's memory positions,
// innermost first. It returns the stride that the position has, or nothing to stop.
template <class Visit>
bool for_each_position(const Port& port, DType dtype, Ints shape, Visit visit) {
  const Layout& layout = port.layout;
  const int rank = static_cast<int>(shape.size());
  const int positions = rank + layout.block_count();
  int64_t compact = dtype.size();
  for (int position = positions - 1; position >= 0; --position) {
    const int index = position < rank ? layout.axis_at(position) : position;
    const int64_t extent =
        position < rank ? ceil_div(shape[index], layout.lanes(index)) : layout.block_size(position - rank);
    const std::optional<int64_t> stride =
        visit(index, extent, rule_at(port, positions - 1 - position), compact);
    if (!stride) return false;
    if (extent > 1 && (__builtin_mul_overflow(*stride, extent, &compact) || compact > 2 * kMaxBytes))
      return false;
  }
  return true;
}

Stride stricter(Stride a, Stride b) {
  if (a.rule == Rule::aligned && b.rule == Rule::aligned && std::max(a.bytes, b.bytes) <= kMaxAlignment)
    return Stride::aligned(std::lcm(a.bytes, b.bytes));
  return a.rule > b.rule ? a : b;
}

}  // namespace

const Port& PortSet::intern(const Port& port) {
  size_t hash = port.alignment;
  for (const Stride& stride : port.strides)
    hash = mixed(mixed(hash, stride.bytes), static_cast<int>(stride.rule));
  const auto* known = ports_.find(hash, [&](const std::unique_ptr<const Port>& other) {
    // Equal layouts can have different letters, and a tensor keeps those of its port.
    return *other == port && other->layout.name() == port.layout.name();
  });
  return known != nullptr ? **known : *ports_.add(hash, std::make_unique<Port>(port));
}

void check_alignment(std::string_view where, int64_t alignment) {
  if (alignment < 1 || alignment > kMaxAlignment || !std::has_single_bit(static_cast<uint64_t>(alignment)))
    fail(where, "the alignment ", alignment, " is not a power of two up to 2^30");
}

void check_port(std::string_view where, const Port& port, DType dtype, Ints shape) {
  checked_size(where, shape, dtype);
  check_alignment(where, port.alignment);
  if (port.layout.rank() != 0 && port.layout.rank() != std::ssize(shape))
    fail(where, "layout '", port.layout.name(), "' has ", port.layout.rank(), " axes, but the shape is ",
         shape);
  for (const Stride& stride : port.strides) {
    if (stride.rule >= Rule::aligned && (stride.bytes < 1 || stride.bytes > kMaxBytes))
      fail(where, "an aligned or fixed stride must be from 1 to 2^60 bytes, not ", stride.bytes);
  }
  if (!tightest(port, dtype, shape)) {
    fail(where, "no ", dtype, ' ', shape,
         " can meet its stride rules: a fixed stride is shorter than the axes ",
         "inside it, or the tensor would span more than 2^60 bytes");
  }
}

std::optional<TensorDesc> tightest(const Port& port, DType dtype, Ints shape) {
  if (port.strides.empty() || product(shape) == 0) return TensorDesc(dtype, shape, port.layout);
  Dims strides(shape.size() + port.layout.block_count());
  const auto choose = [&](int index, int64_t extent, Stride rule, int64_t compact) -> std::optional<int64_t> {
    strides[index] = smallest_stride(rule, compact);
    if (extent > 1 && (strides[index] < compact || strides[index] > kMaxBytes / extent)) return std::nullopt;
    return strides[index];
  };
  if (!for_each_position(port, dtype, shape, choose)) return std::nullopt;
  return with_strides(dtype, shape, port.layout, strides);
}

std::optional<CopyReason> objection(const Port& port, const Placement& placement) {
  const TensorDesc& desc = placement.desc;
  if (!same_blocks(port.layout, desc.layout())) return CopyReason::layout;
  const auto check = [&](int index, int64_t extent, Stride rule, int64_t compact) -> std::optional<int64_t> {
    if (extent > 1 && !allows(rule, desc.strides()[index], compact)) return std::nullopt;
    return desc.strides()[index];
  };
  if (!for_each_position(port, desc.dtype(), desc.shape(), check))
    return port.layout == desc.layout() ? CopyReason::strides : CopyReason::layout;
  if (placement.offset % port.alignment != 0) return CopyReason::alignment;
  return std::nullopt;
}

Port combined(const Port& port, const Port& added, int rank) {
  if (port.layout != added.layout) return added;
  Port both{added.layout};
  for (size_t depth = rank + added.layout.block_count(); depth-- > 0;)
    both.strides.push_back(stricter(rule_at(port, depth), rule_at(added, depth)));
  return both;
}

TensorDesc as_seen_by(const Port& port, const TensorDesc& desc) {
  Dims strides = desc.strides();
  for_each_position(port, desc.dtype(), desc.shape(),
                    [&](int index, int64_t extent, Stride rule, int64_t compact) {
                      if (extent <= 1) strides[index] = smallest_stride(rule, compact);
                      return std::optional(strides[index]);
                    });
  return with_strides(desc.dtype(), desc.shape(), port.layout, strides);
}

TensorDesc with_strides(DType dtype, Ints shape, const Layout& layout, const Dims& strides) {
  Dims physical = strides;
  for (int position = 0; position < layout.rank(); ++position)
    physical[position] = strides[layout.axis_at(position)];
  return TensorDesc::strided(dtype, shape, layout, physical);
}

}  // namespace restride::graph
