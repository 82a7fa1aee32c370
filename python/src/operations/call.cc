#include "operations/call.h"

#include "arguments/nest.h"
#include "arrays/gradients.h"
#include "arrays/result.h"
#include "fusing/lazy.h"
#include "restride/gather.h"
#include "restride/views.h"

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
  Operand operand = import_unlisted(object, name);
  if (imports_) {
    imports_->objects.push_back(object.ptr());
    imports_->values.push_back(operand.value);
  }
  return operand;
}

Operand Call::import_unlisted(nb::handle object, std::string_view name) const {
  if (!first_lazy_) return import_memory(object, Access::read, this->name(), name).to_operand();
  Lazy* lazy = Lazy::from(object);
  if (lazy && !lazy->is_proxy() && &lazy->recording() == &first_lazy_->recording()) return lazy->use();
  // Nothing would tell the recording of a write to any other array.
  Operand operand = import_memory(object, Access::read, this->name(), name).to_operand();
  return out() ? std::move(operand) : snapshot(operand);
}

Value Call::inherit(Operand&& operand) {
  type_ = std::move(operand.type);
  kind_ = operand.kind;
  device_ = operand.device;
  owner_ = std::move(operand.owner);
  sources_ = std::move(operand.sources);
  Value value = as_seen(std::move(operand.value));
  note_input(value, operand);
  return value;
}

void Call::note_input(const Value& value, Operand& operand) {
  has_channels_last_input_ |= operand.keeps_channels_last;
  are_all_channels_last_ &=
      operand.kind->has_channels_last && is_channels_last(value.shape(), operand.strides);
  if (!is_numpy()) return;
  if (first_input_) return other_inputs_.push_back({value, std::move(operand.strides)});
  first_input_.emplace(Input{value, std::move(operand.strides)});
}

Geometry Call::geometry_of(const Value& view, size_t input) const {
  const auto& [base, strides] = input == 0 ? first_input_.value() : other_inputs_[input - 1];
  if (!strides.empty()) return {view.shape(), view_strides(view, base, strides)};
  return {view.shape(), view_strides(view, base, dense_strides(base.shape(), {}, base.dtype().size()))};
}

bool Call::has_only_row_major_inputs() const {
  const auto is_usual = [](const Input& input) {
    return input.strides.empty() || runs_row_major({input.value.shape(), input.strides});
  };
  return first_input_ && is_usual(*first_input_) && std::ranges::all_of(other_inputs_, is_usual);
}

void Call::keep_order(Span<Value> views) {
  if (!follows_numpy_order()) return keep_channels_last();
  if (has_only_row_major_inputs()) return;
  std::vector<Geometry> arrays;
  arrays.reserve(views.size());
  for (size_t i = 0; i < views.size(); ++i) arrays.push_back(geometry_of(views[i], i));
  order_ = order_by_strides(arrays);
}

Operand Call::result(Value&& value) const {
  Operand operand{std::move(value), *type_, kind_, owner_, {}, has_channels_last_input_, sources_, device_};
  if (!kind_->is_mutable || !operand.value.layout().is_row_major() || operand.value.size() == 0)
    return operand;
  if (makes_views()) {
    operand.strides = view_strides_ ? *view_strides_ : geometry_of(operand.value).strides;
    // Only NumPy has such views.
    if (kind_->framework && std::ranges::any_of(operand.strides, [](int64_t stride) { return stride < 0; }))
      operand.strides.clear();
  } else if (keeps_channels_last_ && operand.value.rank() >= 4) {
    operand.lay_out(channels_last_order(operand.value.rank()));
  } else if (!order_.empty() && std::ssize(order_) == operand.value.rank()) {
    operand.lay_out(order_);
  }
  return operand;
}

/// To NumPy, a Tensor is its logical array.
Value Call::as_seen(Value&& value) const {
  return is_numpy() && !value.layout().is_row_major() ? reorder(value, {}) : std::move(value);
}

Value Call::input(const Argument& array) {
  look_for_lazy(array.object());
  return inherit(import(array.object(), array.name()));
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
  if (is_numpy()) other_inputs_.reserve(objects.size() - 1);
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
    values.push_back(as_seen(std::move(operand.value)));
    note_input(values.back(), operand);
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
    nb::object lazy = recipe ? first_lazy_->derive_view(result(std::move(value)), recipe, part,
                                                        aliasing_ == Aliasing::view_if_possible)
                             : first_lazy_->derive_copy(result(std::move(value)));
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
