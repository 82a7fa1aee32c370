#include "operations/call.h"
#include "operations/unplanned_join.h"

namespace restride::python {
namespace {

std::vector<Value> inputs_to_join(Call& call, const Argument& arrays, const Argument& dtype) {
  return call.inputs(arrays, dtype.given() ? std::optional(dtype.to_type()) : std::nullopt);
}

/// Every cast that the library does is of the same kind or widens, so the stricter rules are the ones to
/// refuse.
void check_casting(const Argument& casting, const Argument& dtype) {
  const std::string_view rule = casting.to_text("same_kind");
  if (rule == "same_kind" || rule == "unsafe") return;
  if (dtype.given() || (rule != "no" && rule != "equiv" && rule != "safe")) {
    casting.reject(ErrorKind::value, "'same_kind' or 'unsafe'");
  }
}

Value concatenate_in_order(Call& call, Span<Value> inputs, int64_t axis) {
  Value joined = concatenate(inputs, axis);
  call.order().keep(inputs);
  return joined;
}

Results apply_concatenate(Call& call) {
  const auto [arrays, axis, out, dtype, casting] = call.arguments<5>();
  check_casting(casting, dtype);
  if (!dtype.given()) {
    if (nb::object array = join_unplanned(call, Joining::concatenate, arrays, axis); array.is_valid())
      return array;
  }
  std::vector<Value> inputs = inputs_to_join(call, arrays, dtype);
  if (!axis.object().is_none()) return concatenate_in_order(call, inputs, axis.to_int(0));
  for (Value& input : inputs) input = flattened(input);
  return concatenate(inputs, 0);
}

Results apply_stack(Call& call) {
  const auto [arrays, axis, out, dtype, casting] = call.arguments<5>();
  check_casting(casting, dtype);
  if (!dtype.given()) {
    if (nb::object array = join_unplanned(call, Joining::stack, arrays, axis); array.is_valid()) return array;
  }
  std::vector<Value> inputs = inputs_to_join(call, arrays, dtype);
  Value stacked = stack(inputs, axis.to_int(0));
  if (call.order().follows_numpy() && !call.order().has_only_row_major_inputs()) {
    for (Value& input : inputs) input = expand_dims(input, {axis.to_int(0)});
    call.order().keep(inputs);
  }
  return stacked;
}

/// `hstack`, `vstack` and `dstack`, whose inputs first get at least 1, 2 and 3 axes.
template <int kRank>
Results apply_stack_at_rank(Call& call) {
  const auto [arrays, dtype] = call.arguments<2>();
  std::vector<Value> inputs = inputs_to_join(call, arrays, dtype);
  for (Value& input : inputs) {
    while (input.rank() < kRank) input = expand_dims(input, {input.rank() == 2 ? 2 : 0});
  }
  const int64_t axis = kRank == 3 ? 2 : kRank == 1 && inputs[0].rank() > 1 ? 1 : 0;
  return concatenate_in_order(call, inputs, axis);
}

}  // namespace

constinit const Operation kConcatenate{
    "concatenate(arrays, /, axis=0, out=None, *, dtype=None, casting='same_kind')",
    "Joins arrays along an axis. They must have one type, unless dtype is given.", Aliasing::copy,
    apply_concatenate};
constinit const Operation kStack{"stack(arrays, axis=0, out=None, *, dtype=None, casting='same_kind')",
                                 "Joins arrays of one shape along a new axis.", Aliasing::copy, apply_stack};
constinit const Operation kHStack{"hstack(tup, *, dtype=None)", nullptr, Aliasing::copy,
                                  apply_stack_at_rank<1>};
constinit const Operation kVStack{"vstack(tup, *, dtype=None)", nullptr, Aliasing::copy,
                                  apply_stack_at_rank<2>};
constinit const Operation kDStack{"dstack(tup)", nullptr, Aliasing::copy, apply_stack_at_rank<3>};

}  // namespace restride::python
