// How lazy values are made: for arguments, and from each other.
#include "fusing/lazy.h"

#include "arrays/gradients.h"
#include "arrays/tensor.h"
#include "errors.h"

namespace restride::python {
namespace {

constinit Name disguised_attribute("_restride_lazy");

PyTypeObject* lazy_tensor_type() {
  static PyObject* type = nullptr;
  if (!type) type = imported("restride._lazy", "LazyTensor").ptr();
  return reinterpret_cast<PyTypeObject*>(type);
}

}  // namespace

Lazy* Lazy::behind_disguise(nb::handle object) {
  if (!type_has(object, disguised_attribute)) return nullptr;
  const nb::object inner = nb::getattr(object, disguised_attribute.get(), nb::none());
  return is_bare(inner) ? &of(inner) : nullptr;
}

Lazy& Lazy::checked_from(nb::handle object) {
  Lazy* lazy = from(object);
  if (!lazy) throw nb::type_error("expected a lazy value");
  return *lazy;
}

nb::object Lazy::create(Operand&& operand, Recording& recording, bool is_tensor) {
  recording.note_grad_mode(*operand.kind);
  return box<Lazy>(is_tensor ? lazy_tensor_type() : operand.kind->lazy_type, std::move(operand),
                   recording.shared_from_this());
}

nb::object Lazy::geometry() const {
  Dims strides = operand_.geometry().strides;
  for (int64_t& stride : strides) stride /= operand_.type.dtype().size();
  return nb::make_tuple(to_python(operand_.value.shape()), to_python(strides), operand_.type.name().c_str(),
                        operand_.device.index());
}

nb::object Lazy::disguised() const {
  const Kind& kind = *operand_.kind;
  if (!kind.disguise || !Py_IS_TYPE(object().ptr(), kind.lazy_type)) return nb::borrow(object());
  // What autograd follows has no serial number.
  return serial_ == kNoSerial ? new_disguise() : recording_->spare_disguise(*this);
}

void Lazy::put_behind(nb::handle disguise) const {
  nb::setattr(disguise, disguised_attribute.get(), object());
}

nb::object Lazy::new_disguise() const {
  nb::object disguise = operand_.kind->disguise(object(), geometry());
  // A custom autograd function takes its inputs' gradients without asking them, so it must be in the graph.
  if (operand_.sources) attach_gradients({&operand_, 1}, {&disguise, 1});
  return disguise;
}

void Lazy::set_strides(Dims strides, bool keep_channels_last) {
  operand_.strides = std::move(strides);
  operand_.keeps_channels_last |= keep_channels_last;
  serial_ = kNoSerial;
}

nb::object Lazy::for_argument(nb::handle argument, Array&& array,
                              const std::shared_ptr<Recording>& recording) {
  if (!array.kind->lazy_type) {
    fail(ErrorKind::type, "plan",
         {"cannot record a ", Py_TYPE(argument.ptr())->tp_name, "; convert it to a NumPy array"});
  }
  const MemorySpan span = array.span();
  Operand operand = std::move(array).to_operand();
  if (recording->is_plan()) {
    operand.value = Value(import_memory(argument, Access::read, "plan", "an argument").view.desc);
    operand.owner = nb::none();
  }
  const nb::object object = create(std::move(operand), *recording, Tensor::from(argument));
  Lazy& lazy = of(object);
  if (!recording->is_plan()) {
    lazy.array_ = nb::borrow(argument);
    lazy.span_ = span;
  }
  recording->arguments().push_back(object);
  return lazy.disguised();
}

void Lazy::stand_down() {
  is_exposed_ = is_bypassed_ = false;
  array_.reset();
  operand_.owner.reset();
}

void Lazy::stand_for(nb::handle argument, MemorySpan span) {
  recording_->note_grad_mode(*operand_.kind);
  recording_->arguments().push_back(nb::borrow(object()));
  array_ = operand_.owner = nb::borrow(argument);
  span_ = span;
}

nb::object Lazy::derive_copy(Operand&& operand) const {
  // The kind of another input wins only if it can be lazy.
  operand.kind = (operand.kind->of_results->lazy_type ? operand : operand_).kind->of_results;
  const bool is_tensor = !operand.value.layout().is_row_major() && !recording_->is_graph();
  nb::object object = create(std::move(operand), *recording_, is_tensor);
  recording_->add_pending(of(object));
  return object;
}

nb::object Lazy::derive(Operand&& operand, const std::shared_ptr<ViewRecipe>& recipe, int part,
                        bool may_copy) {
  if (!recipe || !operand_.kind->is_mutable) return derive_copy(std::move(operand));
  recipe->base = nb::borrow(object());
  nb::object object = create(std::move(operand), *recording_, false);
  Lazy& view = of(object);
  view.root_ = nb::borrow(root().object());
  ++root().view_count_;
  view.recipe_ = recipe;
  view.part_ = part;
  view.may_copy_ = may_copy;
  recording_->add_pending(view);
  return object;
}

}  // namespace restride::python
