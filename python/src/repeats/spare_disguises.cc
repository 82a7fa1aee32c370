#include "repeats/spare_disguises.h"

#include <ranges>

#include "fusing/lazy.h"

namespace restride::python {

// Making or releasing a disguise runs Python code, and so other threads, which may come here too.

nb::object SpareDisguises::disguise(const Lazy& lazy, bool is_grad_enabled) {
  constexpr size_t kMaxSpares = 4096;
  if (has_given_up_ || next_ == kMaxSpares) return lazy.new_disguise();
  if (next_ == spares_.size()) spares_.emplace_back();
  const size_t at = next_++;
  if (const Spare& spare = spares_[at]; spare.disguise.is_valid() && spare.serial == lazy.serial() &&
                                        spare.is_grad_enabled == is_grad_enabled) {
    lazy.put_behind(spare.disguise);
    return spare.disguise;
  }
  const int64_t serial = lazy.serial();
  nb::object made = lazy.new_disguise();
  Spare spare{serial, is_grad_enabled, lazy.operand().kind, made};
  if (at < next_) std::swap(spares_[at], spare);
  return made;
}

void SpareDisguises::give_up() {
  has_given_up_ = true;
  next_ = 0;
  const std::vector<Spare> released = std::exchange(spares_, {});
}

void SpareDisguises::take_back() {
  has_given_up_ = true;
  if (spares_.empty()) return;
  std::vector<Spare> spares = std::exchange(spares_, {});
  spares.resize(std::exchange(next_, 0));
  // The newest first, as the recipe of a view holds the disguise of its base.
  for (auto& spare : spares | std::views::reverse) {
    nb::object& disguise = spare.disguise;
    if (disguise.is_valid() &&
        (Py_REFCNT(disguise.ptr()) > 1 || !spare.kind->vacate_disguise(disguise).is(Py_True)))
      disguise.reset();
  }
  spares_ = std::move(spares);
}

}  // namespace restride::python
