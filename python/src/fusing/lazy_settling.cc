// How a lazy value gets its array, and what must be evaluated before that is written.
#include "arguments/nest.h"
#include "arrays/result.h"
#include "fusing/lazy.h"

namespace restride::python {

nb::object Lazy::unwrap(Access access, std::string_view purpose) {
  recording_->require_data(purpose);
  recording_->give_up_disguises();
  if (access == Access::read) {
    if (!array_.is_valid()) recording_->in_own_grad_mode([this] { read(); });
    return array_;
  }
  if (access == Access::update && is_pending_ && !is_view() && view_count_ == 0 &&
      !operand_.kind->framework && !runs_row_major(operand_.geometry())) {
    return draft();
  }
  // Nothing outside its family can depend on the memory of a root that has none yet.
  if (!is_proxy())
    recording_->in_own_grad_mode([this] { recording_->settle(root().is_pending_ ? &root() : nullptr); });
  // Other frameworks may attach more than elements in a write, such as a gradient.
  if (access == Access::expose || operand_.kind->framework) mark_exposed();
  return array_;
}

/// Memory to update in the order of a result, which saves a pass in `y = x.T.astype(f); y /= 255; return y`.
/// The value stays pending, so whatever can tell the order still gets the framework's.
nb::object Lazy::draft() {
  if (!draft_.is_valid() || operand_.value.node().use_count() > 1) {  // others must keep the old elements
    const nb::object array = evaluate(Operand(operand_));
    if (!is_pending_) return unwrap(Access::write, "an update");  // another thread was quicker
    Operand drafted = import_memory(array, Access::read, "fuse", "a value").to_operand();
    drafted.strides = std::move(operand_.strides);
    replace_operand(std::move(drafted));
    draft_ = array;
  }
  return draft_;
}

nb::object Lazy::evaluate_stand_in() const {
  return evaluate(Operand(operand_), {}, "fuse", Storage::stand_in);
}

void Lazy::read() {
  if (!is_view()) return settle_as(evaluate_stand_in(), true);
  const bool copy_looks_alike = operand_.is_dense() || runs_row_major(operand_.geometry());
  // A real view costs nothing once its root has memory, and a broadcast is far larger than its root.
  if (root().is_pending_ && (!copy_looks_alike || operand_.value.size() > root().operand_.value.size()))
    root().read();
  if (!root().is_pending_) {
    std::vector<nb::object> steps;
    for (Lazy* step = this; step->is_pending_; step = &of(step->recipe_->base))
      steps.push_back(nb::borrow(step->object()));
    for (; !steps.empty() && !(copy_looks_alike && of(steps.back()).must_copy()); steps.pop_back())
      of(steps.back()).settle_view();
    if (steps.empty()) return;
  }
  const nb::object array = evaluate_stand_in();
  if (!array_.is_valid()) hold(array, true);
}

void Lazy::mark_exposed() {
  if (std::exchange(root().is_exposed_, true)) return;
  recording_->note_evaluation();
  for (const nb::object& argument : recording_->arguments()) {
    if (shares_memory(of(argument).span_)) of(argument).mark_exposed();
  }
}

void Lazy::replace_operand(Operand&& operand) {
  operand_ = std::move(operand);
  serial_ = kNoSerial;
  recording_->note_evaluation();
}

void Lazy::hold(const nb::object& array, bool is_private) {
  Array memory = import_memory(array, Access::read, "fuse", "a value");
  span_ = memory.span();
  Operand held = std::move(memory).to_operand();
  if (is_private) held.strides = std::move(operand_.strides);  // the copy of a view has others
  held.keeps_channels_last = operand_.keeps_channels_last;
  replace_operand(std::move(held));
  draft_.reset();
  array_ = array;
  is_private_ = is_private;
}

void Lazy::settle_as(const nb::object& array, bool is_private) {
  if (!is_pending_) return;  // another thread was quicker
  hold(array, is_private);
  if (is_pending_) recording_->remove_pending(*this);
  recipe_.reset();
}

void Lazy::settle_view() {
  if (!is_pending_) return;
  const nb::object view = must_copy() ? nb::object() : make_real_view();
  settle_as(view.is_valid() ? view : evaluate_stand_in(), !view.is_valid());
}

/// Whether this is a pending reshape that the strides of its settled base rule out as a view.
bool Lazy::must_copy() const {
  if (!is_pending_ || !may_copy_) return false;
  const nb::object base = of(recipe_->base).array_;
  return !import_memory(base, Access::read, "fuse", "a value").view.desc.reshaped(operand_.value.shape());
}

/// Null if the framework has no such view.
nb::object Lazy::make_real_view() const {
  const std::shared_ptr<ViewRecipe> recipe = recipe_;
  if (!recipe) return {};  // another thread has settled it
  const nb::object base = of(recipe->base).array_;

  if (!recipe->result.is_valid()) {
    const LeafMap real_base = [&](nb::handle leaf) {
      return from(leaf) == &of(recipe->base) ? base : nb::object();
    };
    const nb::object args = map_nest(recipe->args, real_base);
    const nb::object kwargs = recipe->kwargs.is_valid() ? map_nest(recipe->kwargs, real_base) : nb::dict();
    const nb::handle framework = operand_.kind->framework;
    recipe->result = framework ? framework.attr("make_view")(recipe->function, args, kwargs)
                               : checked(PyObject_Call(recipe->function.ptr(), args.ptr(), kwargs.ptr()));
  }
  if (recipe->result.is_none()) return {};
  return part_ == kWholeResult ? recipe->result : recipe->result[part_];
}

nb::object Lazy::release_array() {
  if (draft_.is_valid() && operand_.value.node().use_count() == 1) return std::move(draft_);
  if (!is_private_ ||
      import_memory(array_, Access::read, "fuse", "a value").view.desc != operand_.result_desc())
    return {};
  is_private_ = false;
  return array_;
}

}  // namespace restride::python
