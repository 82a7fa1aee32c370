// How the results of a call become arrays or lazy values.
#include "arguments/nest.h"
#include "arrays/result.h"
#include "fusing/lazy.h"
#include "operations/call.h"

namespace restride::python {

nb::handle Call::out() const {
  PyObject* out = operation_.signature.out(bound_);
  return out == Py_None ? nullptr : out;
}

Operand Call::result(Value&& value) const {
  Operand operand{std::move(value), *type_, kind_, owner_, {}, false, sources_, device_};
  order_.apply_to(operand, makes_views());
  return operand;
}

nb::object Call::run_unplanned(const Value& input, Ints shape,
                               const std::function<void(const View&)>& write) const {
  Value like = on_behalf_of(name(), [&] { return full(input.dtype(), shape, {}); });
  if (like.rank() == input.rank()) like = reorder(like, input.layout());

  const Destination destination = Destination::of(result(std::move(like)), out(), name());
  on_behalf_of(name(), [&] {
    const GilRelease release(destination.view().desc.byte_size());
    write(destination.view());
  });
  return destination.finish();
}

nb::object Call::deliver(Results&& results, const std::shared_ptr<ViewRecipe>& recipe) {
  if (nb::object* array = std::get_if<nb::object>(&results)) return std::move(*array);
  const nb::handle out = this->out();
  // NumPy casts into `out`, and does not read overlapping inputs first.
  if (is_numpy() && out) fail(ErrorKind::type, name(), {"out= is not recorded"});
  if (first_lazy_ && out) first_lazy_->recording().require_data(joined({name(), " with out="}));
  const auto record = [&](Value&& value, int part) {
    nb::object lazy =
        first_lazy_->derive(result(std::move(value)), recipe, part, aliasing_ == Aliasing::view_if_possible);
    return is_bare_ ? lazy : Lazy::of(lazy).disguised();
  };

  if (Value* value = std::get_if<Value>(&results)) {
    if (first_lazy_ && !out) return record(std::move(*value), Lazy::kWholeResult);
    return evaluate(result(std::move(*value)), out, name());
  }

  if (!first_lazy_ || out) {
    const std::vector<Operand> operands = operands_for(std::move(results));
    const nb::object skeleton = list_of_holes(operands.size());
    return fill_holes(skeleton, evaluate(operands, match_outs(skeleton, out, name()), name()));
  }
  std::vector<Value>& values = std::get<std::vector<Value>>(results);
  nb::object list = checked(PyList_New(std::ssize(values)));
  for (int i = 0; i < std::ssize(values); ++i)
    PyList_SET_ITEM(list.ptr(), i, record(std::move(values[i]), i).release().ptr());
  return list;
}

std::vector<Operand> Call::operands_for(Results results) const {
  Value* single = std::get_if<Value>(&results);
  const std::span<Value> values = single ? std::span(single, 1) : std::get<std::vector<Value>>(results);
  std::vector<Operand> operands;
  operands.reserve(values.size());
  for (Value& value : values) operands.push_back(result(std::move(value)));
  return operands;
}

}  // namespace restride::python
