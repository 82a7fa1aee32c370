// The operations. Each has NumPy's meaning unless it says otherwise; axes may be negative.
#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "restride/scalar.h"
#include "restride/value.h"

namespace restride {

/// The most inputs of one concatenation, and parts of one split. It is far above real use, and low enough
/// that a mistyped count is an error rather than a full memory.
inline constexpr int64_t kMaxParts = int64_t{1} << 20;

// Selecting

/// A window with one offset, size and step for each axis. Unlike `index`, it may not leave the tensor.
RESTRIDE_API Value slice(const Value& x, Ints offsets, Ints sizes, Ints steps = {});

/// Python's `start:stop:step`.
struct Range {
  std::optional<int64_t> start = {};
  std::optional<int64_t> stop = {};
  int64_t step = 1;
};
struct NewAxis {};
struct Ellipsis {};
using Index = std::variant<int64_t, Range, NewAxis, Ellipsis>;

/// NumPy's basic indexing: `index(x, {Ellipsis{}, Range{.step = -1}})` is `x[..., ::-1]`.
RESTRIDE_API Value index(const Value& x, Span<Index> indices);

RESTRIDE_API Value flip(const Value& x, Ints axes);
RESTRIDE_API Value flip(const Value& x);
/// Picks `indices` along an axis. Negative ones count from the end.
RESTRIDE_API Value take(const Value& x, Ints indices, int64_t axis);
/// The same for an array of indices, whose shape takes the place of the axis.
RESTRIDE_API Value take(const Value& x, Ints indices, Ints indices_shape, int64_t axis);
/// One shift for each axis, or a single one for all.
RESTRIDE_API Value roll(const Value& x, Ints shifts, Ints axes);
/// Rolls the flattened tensor.
RESTRIDE_API Value roll(const Value& x, int64_t shift);
/// `sliding_window_view`: appends one axis for each window.
RESTRIDE_API Value sliding_windows(const Value& x, Ints window, Ints axes);

// Padding

enum class PadMode { constant, edge, reflect, symmetric, wrap };
/// The mode with NumPy's name, if there is one.
RESTRIDE_API std::optional<PadMode> parse_pad_mode(std::string_view name);

/// A negative width crops, before anything is padded.
struct PadWidth {
  int64_t before = 0;
  int64_t after = 0;
};
struct PadValue {
  Scalar before;
  Scalar after;
};

/// Widths are given for each axis, or once for all. They may exceed the axis.
RESTRIDE_API Value pad(const Value& x, Span<PadWidth> widths, PadMode mode = PadMode::constant);
RESTRIDE_API Value pad(const Value& x, Span<PadWidth> widths, const Scalar& value);
/// Constants for each axis, or once for all. The later axis wins the corners.
RESTRIDE_API Value pad_with(const Value& x, Span<PadWidth> widths, Span<PadValue> values);

// Splitting and joining

/// Equal parts; the axis must divide.
RESTRIDE_API std::vector<Value> split(const Value& x, int64_t parts, int64_t axis = 0);
/// Parts whose lengths differ by at most one.
RESTRIDE_API std::vector<Value> array_split(const Value& x, int64_t parts, int64_t axis = 0);
/// Cuts before each of `indices`.
RESTRIDE_API std::vector<Value> split_at(const Value& x, Ints indices, int64_t axis = 0);
/// Parts of the given lengths, of which one may be -1 for the rest.
RESTRIDE_API std::vector<Value> split_sizes(const Value& x, Ints sizes, int64_t axis = 0);

/// The inputs must have one type.
RESTRIDE_API Value concatenate(Span<Value> inputs, int64_t axis = 0);
RESTRIDE_API Value stack(Span<Value> inputs, int64_t axis = 0);

// Rearranging axes

RESTRIDE_API Value transpose(const Value& x, Ints axes);
RESTRIDE_API Value transpose(const Value& x);
RESTRIDE_API Value swapaxes(const Value& x, int64_t axis1, int64_t axis2);
RESTRIDE_API Value moveaxis(const Value& x, Ints source, Ints destination);
RESTRIDE_API Value rot90(const Value& x, int64_t turns = 1, int64_t axis1 = 0, int64_t axis2 = 1);

/// In row-major order of the logical shape. One extent may be -1.
RESTRIDE_API Value reshape(const Value& x, Ints shape);
RESTRIDE_API Value squeeze(const Value& x, Ints axes);
RESTRIDE_API Value squeeze(const Value& x);
RESTRIDE_API Value expand_dims(const Value& x, Ints axes);

/// ONNX's two orders of the depth axis: block row, block column, channel; or the channel first.
enum class DepthOrder { dcr, crd };
RESTRIDE_API Value depth_to_space(const Value& x, int64_t block, DepthOrder order = DepthOrder::dcr);
RESTRIDE_API Value space_to_depth(const Value& x, int64_t block, DepthOrder order = DepthOrder::dcr);

// Repeating

RESTRIDE_API Value full(DType dtype, Ints shape, const Scalar& value);
/// Aligns the shapes at the right.
RESTRIDE_API Value broadcast_to(const Value& x, Ints shape);
/// Lays a vector along one axis of `shape`.
RESTRIDE_API Value broadcast_to(const Value& x, Ints shape, int64_t axis);
RESTRIDE_API Value tile(const Value& x, Ints repeats);
/// One count for each element of the axis, or a single one for all.
RESTRIDE_API Value repeat(const Value& x, Ints counts, int64_t axis);

// Changing the representation

/// Whether `astype` takes this pair: a type to itself, or an integer of up to 32 bits or a float to a float.
RESTRIDE_API bool can_cast(DType from, DType to);
RESTRIDE_API Value astype(const Value& x, DType dtype);
/// The same logical tensor in another layout.
RESTRIDE_API Value reorder(const Value& x, const Layout& layout);

}  // namespace restride
