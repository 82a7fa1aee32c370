#pragma once

#include <optional>
#include <vector>

#include "arrays/array.h"
#include "operations/operation.h"

namespace restride::python {

/// The strides that the framework would have given the results of one call.
///
/// Unless the operation says otherwise, a new array is row-major, and a view has the strides that its steps
/// give.
class ResultOrder {
 public:
  explicit ResultOrder(Dialect dialect) : dialect_(dialect), follows_numpy_(dialect == Dialect::numpy) {}

  /// Takes the operand's strides. `value` is the input as the operation sees it.
  void note_input(const Value& value, Operand& operand);

  /// The shape and strides of a view of an input, in NumPy's dialect.
  Geometry geometry_of(const Value& view, size_t input = 0) const;
  /// Whether NumPy's own function would make the result, from NumPy's arrays.
  bool follows_numpy() const { return follows_numpy_; }
  bool has_only_row_major_inputs() const;

  /// The order of the result's axes in memory, outermost first.
  void set(Dims order) { order_ = std::move(order); }
  void set_view_strides(Ints strides) { view_strides_.emplace(strides); }
  /// If all inputs are PyTorch's channels-last tensors, so are the results.
  void keep_channels_last() { keeps_channels_last_ = are_all_channels_last_; }
  /// That, or NumPy's order "K" for these views, one of each input.
  void keep(Span<Value> views);

  void apply_to(Operand& result, bool is_view) const;

 private:
  struct Input {
    Value value;
    Dims strides;
  };

  Dialect dialect_;
  bool follows_numpy_;
  /// Only in NumPy's dialect. The first needs no allocation.
  std::optional<Input> first_input_;
  std::vector<Input> other_inputs_;
  bool has_channels_last_input_ = false;
  bool are_all_channels_last_ = true;

  bool keeps_channels_last_ = false;
  Dims order_;
  std::optional<Dims> view_strides_;
};

}  // namespace restride::python
