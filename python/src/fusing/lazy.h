#pragma once

#include <memory>

#include "arrays/array.h"
#include "boxed.h"
#include "fusing/recording.h"

namespace restride::python {

/// The call with which the framework would have made a view, kept in case the view is needed for real.
struct ViewRecipe {
  nb::object function;
  /// A tuple, and a dict or null. The base is among them, as a lazy value.
  nb::object args;
  nb::object kwargs;
  /// The lazy value of the base.
  nb::object base;
  /// What the call returned, once it has been made: the parts of a split share it.
  nb::object result;
};

/// What a fused function has in the place of an array.
///
/// It is *pending* while it is only a value, and *settled* once it has memory: its own, or as a real view
/// that of its base. The views of one *root* are a family, and a write to any of them is a write to all.
/// When unknown code has seen a family's memory, or the call is over, its members are mere *proxies*: they
/// forward everything to their arrays, and nothing is recorded on them.
class Lazy {
 public:
  static constexpr int kWholeResult = -1;
  static inline PyTypeObject* base_type = nullptr;

  Lazy(Operand&& operand, std::shared_ptr<Recording> recording) noexcept
      : operand_(std::move(operand)), recording_(std::move(recording)) {}
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() {
    if (is_pending_) recording_->remove_pending(*this);
    if (is_view()) --root().view_count_;
  }

  /// Null unless `object` is a lazy value or the disguise of one.
  static Lazy* from(nb::handle object) { return PyArray_CheckExact(object.ptr()) ? nullptr : find(object); }
  static Lazy& of(nb::handle object) { return unbox<Lazy>(object); }
  /// Like `from`, but anything else is a TypeError.
  static Lazy& checked_from(nb::handle object);

  /// What the function sees for an argument. In a plan, it is only the descriptor of `array`.
  static nb::object for_argument(nb::handle argument, Array&& array,
                                 const std::shared_ptr<Recording>& recording);
  nb::object derive_copy(Operand&& operand) const;
  nb::object derive_view(Operand&& operand, const std::shared_ptr<ViewRecipe>& recipe, int part,
                         bool may_copy);
  /// What the function sees: this value, or its disguise.
  nb::object disguised() const;
  void set_strides(Dims strides, bool keep_channels_last);
  /// The operand, for an operation that is being recorded.
  const Operand& use() {
    is_bypassed_ |= is_pending_;
    return operand_;
  }

  nb::handle object() const { return reinterpret_cast<PyObject*>(const_cast<Lazy*>(this)) - 1; }
  const Operand& operand() const { return operand_; }
  Recording& recording() const { return *recording_; }
  bool is_proxy() const {
    return !is_pending_ && array_.is_valid() && (root().is_exposed_ || recording_->is_closed());
  }
  bool can_record() const { return !is_proxy() && recording_->is_in_own_grad_mode(); }
  /// Whether something was derived from it that reads past its array, so that no gradient passes through
  /// that.
  bool is_bypassed() const { return is_bypassed_; }
  /// Whether its family has memory that `span` overlaps.
  bool shares_memory(const MemorySpan& span) const { return root().span_.overlaps(span); }

  /// The array, after whatever must happen before `access`. A plan's error names `purpose`.
  nb::object unwrap(Access access, std::string_view purpose);
  /// Gives away an array that was evaluated for this value alone, so that it can be a result. Else null.
  nb::object release_array();

 private:
  friend class Recording;

  static Lazy* find(nb::handle object);
  static nb::object create(Operand&& operand, const std::shared_ptr<Recording>& recording, bool is_tensor);

  bool is_view() const { return root_.is_valid(); }
  const Lazy& root() const { return is_view() ? of(root_) : *this; }
  Lazy& root() { return is_view() ? of(root_) : *this; }

  void read();
  nb::object draft();
  nb::object evaluate_stand_in() const;
  void mark_exposed();
  void hold(const nb::object& array, bool is_private);
  void settle_as(const nb::object& array, bool is_private);
  void settle_view();
  bool must_copy() const;
  nb::object make_real_view() const;

  Operand operand_;
  std::shared_ptr<Recording> recording_;
  /// The elements, if they are in memory. For a pending view this is a copy, which is only read.
  nb::object array_;
  MemorySpan span_;
  /// The row-major array that a pending root reads, if it has been updated. See `draft`.
  nb::object draft_;
  int64_t view_count_ = 0;

  nb::object root_;
  std::shared_ptr<ViewRecipe> recipe_;
  int part_ = kWholeResult;
  /// Whether it is a reshape, which copies where strides demand it.
  bool may_copy_ = false;

  bool is_pending_ = false;
  bool is_exposed_ = false;
  bool is_private_ = false;
  bool is_bypassed_ = false;
  Lazy* older_ = nullptr;
  Lazy* newer_ = nullptr;
};

/// Adds the types of lazy values to `module`, and the functions with which Python code evaluates them.
void define_lazy_types(nb::module_& module);
void define_framework_support(nb::module_& module);

}  // namespace restride::python
