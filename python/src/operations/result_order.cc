#include "operations/result_order.h"

#include "restride/views.h"

namespace restride::python {

void ResultOrder::note_input(const Value& value, Operand& operand) {
  has_channels_last_input_ |= operand.keeps_channels_last;
  are_all_channels_last_ &=
      operand.kind->has_channels_last && is_channels_last(value.shape(), operand.strides);
  follows_numpy_ &= !operand.kind->framework;
  if (dialect_ != Dialect::numpy) return;
  if (first_input_) return other_inputs_.push_back({value, std::move(operand.strides)});
  first_input_.emplace(Input{value, std::move(operand.strides)});
}

Geometry ResultOrder::geometry_of(const Value& view, size_t input) const {
  const auto& [base, strides] = input == 0 ? first_input_.value() : other_inputs_[input - 1];
  if (!strides.empty()) return {view.shape(), view_strides(view, base, strides)};
  return {view.shape(), view_strides(view, base, dense_strides(base.shape(), {}, base.dtype().size()))};
}

bool ResultOrder::has_only_row_major_inputs() const {
  const auto is_usual = [](const Input& input) {
    return input.strides.empty() || runs_row_major({input.value.shape(), input.strides});
  };
  return first_input_ && is_usual(*first_input_) && std::ranges::all_of(other_inputs_, is_usual);
}

void ResultOrder::keep(Span<Value> views) {
  if (!follows_numpy_) return keep_channels_last();
  if (has_only_row_major_inputs()) return;
  std::vector<Geometry> arrays;
  arrays.reserve(views.size());
  for (size_t i = 0; i < views.size(); ++i) arrays.push_back(geometry_of(views[i], i));
  order_ = order_by_strides(arrays);
}

void ResultOrder::apply_to(Operand& result, bool is_view) const {
  result.keeps_channels_last = has_channels_last_input_;
  const Value& value = result.value;
  if (!result.kind->is_mutable || !value.layout().is_row_major() || value.size() == 0) return;
  if (is_view) {
    result.strides = view_strides_ ? *view_strides_ : geometry_of(value).strides;
    // Only NumPy has such views.
    if (result.kind->framework &&
        std::ranges::any_of(result.strides, [](int64_t stride) { return stride < 0; }))
      result.strides.clear();
  } else if (keeps_channels_last_ && value.rank() >= 4) {
    result.lay_out(channels_last_order(value.rank()));
  } else if (!order_.empty() && std::ssize(order_) == value.rank()) {
    result.lay_out(order_);
  }
}

}  // namespace restride::python
