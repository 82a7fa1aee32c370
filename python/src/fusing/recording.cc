#include "fusing/recording.h"

#include <algorithm>

#include "arrays/result.h"
#include "errors.h"
#include "fusing/lazy.h"

namespace restride::python {

void Recording::require_data(std::string_view purpose) const {
  if (!is_plan()) return;
  if (is_graph()) {
    fail(ErrorKind::type, "Graph",
         {"cannot record ", purpose,
          ". A value of a graph has no elements: it can be moved, or given to a kernel, within that graph"});
  }
  fail(ErrorKind::type, "plan",
       {"cannot record ", purpose,
        ". A plan only moves elements and cannot look at them; fuse evaluates such a step and goes on"});
}

void Recording::note_grad_mode(const Kind& kind) {
  if (!kind.autograd || differentiable_kind_ || is_plan()) return;
  is_grad_enabled_ = kind.is_grad_enabled().is(Py_True);
  differentiable_kind_ = &kind;
}

bool Recording::is_in_own_grad_mode() const {
  return !differentiable_kind_ || differentiable_kind_->is_grad_enabled().is(Py_True) == is_grad_enabled_;
}

void Recording::in_own_grad_mode(const std::function<void()>& body) const {
  if (is_in_own_grad_mode()) return body();
  differentiable_kind_->autograd.attr("run_in_mode")(is_grad_enabled_, nb::cpp_function([&] { body(); }));
}

void Recording::add_pending(Lazy& lazy) {
  lazy.is_pending_ = true;
  lazy.older_ = std::exchange(newest_pending_, &lazy);
  if (lazy.older_) lazy.older_->newer_ = &lazy;
}

void Recording::remove_pending(Lazy& lazy) {
  lazy.is_pending_ = false;
  (lazy.newer_ ? lazy.newer_->older_ : newest_pending_) = lazy.older_;
  if (lazy.older_) lazy.older_->newer_ = lazy.newer_;
}

void Recording::settle(const Lazy* root) {
  // While the GIL was released, other threads may have derived more.
  while (settle_current(root)) {
  }
}

bool Recording::settle_current(const Lazy* root) {
  // Other threads and finalisers may run from here on, so work on references and not on the list.
  std::vector<nb::object> copies, views;
  std::vector<Operand> operands;
  for (Lazy* lazy = newest_pending_; lazy; lazy = lazy->older_) {
    const bool is_dying = Py_REFCNT(lazy->object().ptr()) == 0;
    if (is_dying || (root && &lazy->root() != root)) continue;
    (lazy->is_view() ? views : copies).push_back(nb::borrow(lazy->object()));
    if (!lazy->is_view()) operands.push_back(lazy->operand());
  }
  const std::vector<nb::object> arrays = evaluate(operands, {}, "fuse", Storage::stand_in);
  for (size_t i = 0; i < copies.size(); ++i) Lazy::of(copies[i]).settle_as(arrays[i], true);
  std::ranges::reverse(views);  // a base is older than its views
  for (const nb::object& view : views) Lazy::of(view).settle_view();
  return !copies.empty() || !views.empty();
}

void Recording::close() {
  is_closed_ = true;
  std::exception_ptr interrupt;
  try {
    disguises_.take_back();
  } catch (...) {
    interrupt = std::current_exception();
  }
  arguments_.clear();
  tape_.release_arguments();
  if (newest_pending_ && !is_plan()) in_own_grad_mode([this] { settle(); });
  if (interrupt) std::rethrow_exception(interrupt);
}

void Recording::reopen() {
  serial_ = next_serial++;
  is_closed_ = false;
  differentiable_kind_ = nullptr;
  tape_.rewind();
  disguises_.resume();
}

}  // namespace restride::python
