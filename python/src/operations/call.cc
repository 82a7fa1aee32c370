#include "operations/call.h"

#include "arguments/nest.h"
#include "arrays/gradients.h"
#include "arrays/result.h"
#include "fusing/lazy.h"
#include "restride/gather.h"

namespace restride::python {
namespace {

Value checked_cast(const Value& value, const ElementType& from, const ElementType& to,
                   std::string_view operation) {
  if (from == to) return value;
  if (!to.dtype().is_float() || !can_cast(from.dtype(), to.dtype())) {
    fail(ErrorKind::type, operation,
         {"cannot cast ", from.name(), " to ", to.name(),
          "; casts go from floats and from integers of up to 32 bits to float16, bfloat16, float32 or "
          "float64, all in native byte order"});
  }
  return astype(value, to.dtype());
}

}  // namespace

nb::handle Call::out() const {
  PyObject* out = operation_.signature.out(bound_);
  return out == Py_None ? nullptr : out;
}

bool Call::is_planned() const { return first_lazy_ && first_lazy_->recording().is_plan(); }

void Call::look_for_lazy(nb::handle object) {
  Lazy* lazy = Lazy::from(object);
  if (!lazy || !lazy->can_record()) return;
  if (first_lazy_ && !lazy->recording().outranks(first_lazy_->recording())) return;
  first_lazy_ = lazy;
  first_lazy_object_ = nb::borrow(lazy->object());
  is_bare_ = lazy->operand().kind->disguise && object.is(first_lazy_object_);
}

Operand Call::import(nb::handle object, std::string_view name) const {
  Lazy* lazy = first_lazy_ ? Lazy::from(object) : nullptr;
  if (lazy && !lazy->is_proxy() && &lazy->recording() == &first_lazy_->recording()) return lazy->use();
  Operand operand = import_memory(object, Access::read, this->name(), name).to_operand();
  if (imports_) {
    imports_->objects.push_back(object.ptr());
    imports_->values.push_back(operand.value);
  }
  // Nothing would tell the recording of a write to this array.
  return first_lazy_ && !out() ? snapshot(operand) : std::move(operand);
}

Operand Call::result(Value&& value) const {
  Operand operand{std::move(value), *type_, kind_, owner_, {}, false, sources_, device_};
  order_.apply_to(operand, makes_views());
  return operand;
}

/// The value that the operation gets for an input.
Value Call::take_value(Operand& operand) {
  Value value = std::move(operand.value);
  // To NumPy, a Tensor is its logical array.
  if (is_numpy() && !value.layout().is_row_major()) value = reorder(value, {});
  order_.note_input(value, operand);
  return value;
}

Value Call::input(const Argument& array) {
  look_for_lazy(array.object());
  Operand operand = import(array.object(), array.name());
  type_ = std::move(operand.type);
  kind_ = operand.kind;
  device_ = operand.device;
  owner_ = std::move(operand.owner);
  sources_ = std::move(operand.sources);
  return take_value(operand);
}

std::vector<Value> Call::inputs(const Argument& arrays, const std::optional<ElementType>& type) {
  const nb::object tuple = arrays.to_tuple();
  const std::span<PyObject* const> objects = items_of(tuple);
  if (objects.empty()) fail(ErrorKind::value, name(), {"needs at least one array"});
  for (PyObject* object : objects) look_for_lazy(object);

  std::vector<Value> values;
  values.reserve(objects.size());
  owner_ = checked(PyTuple_New(std::ssize(objects)));
  type_ = type;
  std::vector<Sources> sources;
  for (size_t i = 0; i < objects.size(); ++i) {
    Operand operand = import(objects[i], "an input");
    if (!type_) type_ = operand.type;
    if (i == 0) device_ = operand.device;
    if (i > 0 && site_of(operand) != Site{device_, kind_})
      refuse_mixing(name(), "input " + std::to_string(i), site_of(operand), "input 0", {device_, kind_});
    if (!kind_ || (!kind_->framework && operand.kind->framework) || operand.sources) kind_ = operand.kind;
    if (operand.sources) sources.push_back(std::move(operand.sources));
    if (operand.type != *type_) {
      if (!type) {
        fail(ErrorKind::type, name(),
             {"input ", std::to_string(i), " has type ", operand.type.name(), ", but input 0 has ",
              type_->name(), "; cast them to one type"});
      }
      operand.value = checked_cast(operand.value, operand.type, *type_, name());
    }
    values.push_back(take_value(operand));
    PyTuple_SET_ITEM(owner_.ptr(), i, operand.owner.release().ptr());
  }
  sources_ = merge_sources(sources);
  return values;
}

void Call::without_input(const Array& like) {
  type_ = like.type;
  kind_ = like.kind;
  device_ = like.view.device;
  owner_ = nb::none();
}

Value Call::cast(const Value& value, const ElementType& type) {
  Value result = checked_cast(value, *type_, type, name());
  type_ = type;
  return result;
}

nb::object Call::gather(const Value& x, Ints indices, Ints indices_shape, int64_t axis) const {
  const Ints extents = x.shape();
  const size_t along = axis < 0 ? axis + x.rank() : axis;
  Dims shape(extents.first(along));
  shape.append(indices_shape);
  shape.append(extents.subspan(along + 1));
  Value like = on_behalf_of(name(), [&] { return full(x.dtype(), shape, {}); });
  if (like.rank() == x.rank()) like = reorder(like, x.layout());

  const Destination destination = Destination::of(result(std::move(like)), out(), name());
  on_behalf_of(name(), [&] {
    const GilRelease release(destination.view().desc.byte_size());
    restride::gather(x, indices, axis, destination.view());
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
