// How the arrays and lazy values of a call become values.
#include "arrays/gradients.h"
#include "arrays/result.h"
#include "arrays/tensor.h"
#include "fusing/lazy.h"
#include "operations/call.h"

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

/// A copy of a NumPy array, or of a `Tensor` on one, in another type.
nb::object converted_by_numpy(nb::handle object, const ElementType& type) {
  if (const Tensor* tensor = Tensor::from(object))
    return to_python(Tensor{converted_by_numpy(tensor->data, type), tensor->layout, tensor->shape});
  return checked(PyArray_FromAny(object.ptr(), as_descr(type.descr().release()), 0, 0,
                                 NPY_ARRAY_FORCECAST | NPY_ARRAY_ENSUREARRAY, nullptr));
}

}  // namespace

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

/// NumPy's result is canonical, unless it goes into an `out` that is not.
ElementType Call::joined_type(const ElementType& type) const {
  ElementType canonical = type.canonical();
  if (canonical == type || (out() && import_memory(out(), Access::read, name(), "out").type == type))
    return type;
  return canonical;
}

/// For an input whose bytes or fields lie otherwise than in `type()`. Only NumPy knows how to move those.
Operand Call::import_converted(nb::handle object, const ElementType& own_type) {
  const std::string conversion = joined({"the conversion of ", own_type.name(), " to ", type_->name()});
  if (is_numpy()) fail(ErrorKind::type, name(), {conversion, " is not recorded"});
  const nb::object real =
      unwrap_lazy(object, Access::read, joined({conversion, " in ", name(), " (dtype= keeps a type)"}));
  // No later call may take this copy for its own input.
  if (imports_) imports_->objects.clear();
  if (first_lazy_) first_lazy_->recording().note_evaluation();
  return import_memory(converted_by_numpy(real.is_valid() ? nb::handle(real) : object, *type_), Access::read,
                       name(), "an input")
      .to_operand();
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
    if (!type_) type_ = joined_type(operand.type);
    if (is_numpy() && first_lazy_ && operand.kind->overrides_numpy &&
        operand.kind != first_lazy_->operand().kind)
      fail(ErrorKind::type, name(), {"input ", std::to_string(i), " has its own __array_function__"});
    if (operand.type != *type_ && !operand.kind->framework && operand.type.canonical() == type_->canonical())
      operand = import_converted(objects[i], operand.type);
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

}  // namespace restride::python
