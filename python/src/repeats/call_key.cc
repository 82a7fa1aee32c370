#include "repeats/call_key.h"

#include "fusing/lazy.h"
#include "prefetch.h"

namespace restride::python {

CallKey::CallKey(const Operation& operation, Dialect dialect, const CallArguments& arguments) : CallKey() {
  dialect_ = dialect;
  add_address(&operation);
  add(Tag::call, static_cast<int64_t>(dialect));
  is_complete_ = add_arguments(arguments, operation.signature.input_index(), operation.signature.out_index());
}

CallKey::CallKey(nb::handle function, const CallArguments& arguments) : CallKey() {
  add_address(function.ptr());
  is_complete_ = add_arguments(arguments, 0, SIZE_MAX);
}

CallKey::CallKey(Ints serials, nb::handle out) {
  add(Tag::sequence, std::ssize(serials));
  words_.append(serials);
  is_complete_ = std::ranges::count(serials, Lazy::kNoSerial) == 0 && (!out || add_out(out.ptr()));
}

bool CallKey::add_arguments(const CallArguments& arguments, size_t input_index, size_t out_index) {
  for (size_t i = 0; i < arguments.positional.size(); ++i) {
    PyObject* object = arguments.positional[i];
    const bool is_spelled = i == input_index ? add_inputs(object)
                            : i == out_index ? add_out(object)
                                             : add_constant(object);
    if (!is_spelled) return false;
  }
  bool are_spelled = true;
  arguments.for_each_keyword([&](PyObject* name, PyObject* value) {
    add(Tag::keyword);
    are_spelled =
        are_spelled && add_text(name) && (text_of(name) == "out" ? add_out(value) : add_constant(value));
  });
  return are_spelled && (!recording_ || (addresses_.empty() && !out_));
}

bool CallKey::add_inputs(PyObject* object) {
  if (PyArray_CheckExact(object) || Lazy::is_bare(object)) return add_input(object);
  if (!is_exact_sequence(object)) return is_array(object) ? add_input(object) : add_constant(object);
  const Py_ssize_t count = Py_SIZE(object);
  add(Tag::sequence, count);
  inputs_.reserve(count);
  // Another library's test of its array runs Python code, during which a list may change.
  for (Py_ssize_t i = 0; i < count; ++i) {
    prefetch_ahead(items_of(object), i);
    if (Py_SIZE(object) != count || !add_input(items_of(object)[i])) return false;
  }
  return true;
}

bool CallKey::add_input(PyObject* object) {
  const Lazy* lazy = Lazy::from(object);
  inputs_.push_back(lazy ? lazy->object().ptr() : object);
  Py_INCREF(inputs_.back());
  if (lazy) return add_lazy(*lazy, inputs_.back() != object);
  addresses_.push_back(add_array(object));
  return addresses_.back() != nullptr;
}

bool CallKey::add_lazy(const Lazy& lazy, bool is_disguised) {
  if (!recording_) {
    recording_ = &lazy.recording();
    kind_ = lazy.operand().kind;
    if (!recording_->is_in_own_grad_mode()) return false;
  }
  add(is_disguised ? Tag::disguised_lazy : Tag::lazy, lazy.serial());
  return lazy.serial() != Lazy::kNoSerial && !lazy.is_proxy() && &lazy.recording() == recording_;
}

/// Returns the address, or null if the array cannot be spelled.
void* CallKey::add_array(PyObject* object) {
  const std::optional<ArrayForm> form = ArrayForm::of(object, describer_);
  if (!form) return nullptr;
  add(Tag::array);
  form->spell(words_);
  kind_ = form->kind;
  return form->data;
}

bool CallKey::add_out(PyObject* object) {
  if (object == Py_None) return add_constant(object);
  out_ = object;
  out_address_ = add_array(object);
  out_kind_ = kind_;
  return out_address_ && (out_kind_ || PyArray_ISWRITEABLE(as_ndarray(object)));
}

void* CallKey::open_out() const {
  if (out_kind_ && out_kind_->exchange) out_kind_->exchange->note_write(out_);
  return out_address_;
}

}  // namespace restride::python
