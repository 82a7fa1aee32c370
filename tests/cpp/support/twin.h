// Chains that are built twice over: as lazy values of the library, and as arrays of the reference.
#pragma once

#include <memory>
#include <variant>

#include "reference/ops.h"
#include "restride/restride.h"
#include "support/memory.h"

namespace restride::test {

using reference::Widths;

struct Step;
using Twin = std::shared_ptr<const Step>;
using Twins = std::vector<Twin>;

/// An input of a chain, or the result of one operation.
struct Step {
  Value value;
  Array array;
  /// The layout that `value` should have.
  std::string layout;
  /// The call that made it, with a `$` for each operand.
  std::string call;
  Twins operands = {};
  /// For an input: its bytes, and the read-only copy of them that `value` views.
  std::shared_ptr<const Image> image = {};
  std::shared_ptr<const Placed> memory = {};
  /// Casts need not keep NaN payloads.
  bool was_cast = false;
};

/// A number, or the bytes of one element.
using Constant = std::variant<double, Bytes>;

/// Noise, also in the gaps between elements and in unused lanes. Different seeds give different noise.
Twin input(DType dtype, const Shape& shape, const Storage& storage = {}, uint64_t seed = 0);
Twin input(const Array& array, const Storage& storage = {});
/// A vector of 32-bit integers.
Twin numbers(const std::vector<double>& values);

// Each of these calls the function of the same name in restride/ops.h and in reference/ops.h, and throws if
// they disagree on the type, shape or layout of the result.
Twin slice(const Twin& x, const Shape& offsets, const Shape& sizes, const Shape& steps = {});
Twin index(const Twin& x, const std::vector<Index>& indices);
Twin flip(const Twin& x, const Shape& axes);
Twin take(const Twin& x, const Shape& indices, int64_t axis);
Twin take(const Twin& x, const Shape& indices, const Shape& indices_shape, int64_t axis);
Twin roll(const Twin& x, const Shape& shifts, const Shape& axes);
Twin roll(const Twin& x, int64_t shift);
Twin sliding_windows(const Twin& x, const Shape& window, const Shape& axes);
Twin pad(const Twin& x, const Widths& widths, PadMode mode = PadMode::constant);
Twin pad(const Twin& x, const Widths& widths, const Constant& value);
/// Two values for each axis.
Twin pad_with(const Twin& x, const Widths& widths, const std::vector<Constant>& values);
Twins split(const Twin& x, int64_t parts, int64_t axis);
Twins array_split(const Twin& x, int64_t parts, int64_t axis);
Twins split_at(const Twin& x, const Shape& indices, int64_t axis);
Twins split_sizes(const Twin& x, const Shape& sizes, int64_t axis);
Twin concatenate(const Twins& inputs, int64_t axis);
Twin stack(const Twins& inputs, int64_t axis);
Twin transpose(const Twin& x, const Shape& axes);
Twin swapaxes(const Twin& x, int64_t axis1, int64_t axis2);
Twin moveaxis(const Twin& x, const Shape& source, const Shape& destination);
Twin rot90(const Twin& x, int64_t turns, int64_t axis1, int64_t axis2);
Twin reshape(const Twin& x, const Shape& shape);
Twin squeeze(const Twin& x, const Shape& axes);
Twin expand_dims(const Twin& x, const Shape& axes);
Twin depth_to_space(const Twin& x, int64_t block, DepthOrder order);
Twin space_to_depth(const Twin& x, int64_t block, DepthOrder order);
Twin broadcast_to(const Twin& x, const Shape& shape);
Twin broadcast_to(const Twin& x, const Shape& shape, int64_t axis);
Twin tile(const Twin& x, const Shape& repeats);
Twin repeat(const Twin& x, const Shape& counts, int64_t axis);
Twin astype(const Twin& x, DType dtype);
Twin reorder(const Twin& x, const std::string& layout);
/// The twin of `full`.
Twin constant(DType dtype, const Shape& shape, const Constant& value);

/// Every step that `results` depend on, once, operands first.
Twins steps_of(const Twins& results);
/// The inputs among those.
Twins leaves_of(const Twins& results);
std::vector<Value> to_values(const Twins& twins);
/// The chain as lines of C++.
std::string listing(const Twins& results);
std::string text(const Storage& storage);

}  // namespace restride::test
