#pragma once

#include <memory>

#include "arrays/array.h"
#include "boxed.h"
#include "fusing/recording.h"
#include "fusing/view_recipe.h"

namespace restride::python {

/// What a fused function has in the place of an array.
///
/// It is *pending* while it is only a value, and *settled* once it has memory: its own, or as a real view
/// that of its base. The views of one *root* are a family, and a write to any of them is a write to all.
/// When unknown code has seen a family's memory, or the call is over, its members are mere *proxies*: they
/// forward everything to their arrays, and nothing is recorded on them.
class Lazy {
 public:
  static constexpr int kWholeResult = -1;
  static constexpr int64_t kNoSerial = 0;

  Lazy(Operand&& operand, std::shared_ptr<Recording> recording) noexcept
      : recording_(recording.get()), operand_(std::move(operand)), kept_recording_(std::move(recording)) {}
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() {
    if (is_pending_) recording_->remove_pending(*this);
    if (is_view()) --root().view_count_;
  }

  /// Null unless `object` is a lazy value or the disguise of one.
  static Lazy* from(nb::handle object) {
    if (!PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE)) return nullptr;
    return is_bare(object) ? &of(object) : behind_disguise(object);
  }
  /// Whether `object` is a lazy value itself. All their types, and no others, have this destructor.
  static bool is_bare(nb::handle object) {
    return Py_TYPE(object.ptr())->tp_dealloc == deallocate_boxed<Lazy>;
  }
  static Lazy& of(nb::handle object) { return unbox<Lazy>(object); }
  /// Like `from`, but anything else is a TypeError.
  static Lazy& checked_from(nb::handle object);

  /// What the function sees for an argument. In a plan, it is only the descriptor of `array`.
  static nb::object for_argument(nb::handle argument, Array&& array,
                                 const std::shared_ptr<Recording>& recording);
  /// Has the lazy value of an argument let go of its array, and take up that of a later call.
  void stand_down();
  void stand_for(nb::handle argument, MemorySpan span);
  /// While it is on the recording's tape, it must not keep the recording alive.
  void set_keeps_recording(bool keeps) { kept_recording_ = keeps ? recording_->shared_from_this() : nullptr; }
  /// A lazy value for the result of an operation on this one. With a recipe it is a view, or a part of one.
  nb::object derive(Operand&& operand, const std::shared_ptr<ViewRecipe>& recipe = {},
                    int part = kWholeResult, bool may_copy = false);
  /// The shape, the strides in elements, the name of the type, and the number of the GPU or -1.
  nb::object geometry() const;
  /// What the function sees: this value, or its disguise.
  nb::object disguised() const;
  nb::object new_disguise() const;
  void put_behind(nb::handle disguise) const;
  void set_strides(Dims strides, bool keep_channels_last);
  /// The operand, for an operation that is being recorded.
  const Operand& use() {
    is_bypassed_ |= is_pending_;
    return operand_;
  }

  nb::handle object() const { return reinterpret_cast<PyObject*>(const_cast<Lazy*>(this)) - 1; }
  const Operand& operand() const { return operand_; }
  Recording& recording() const { return *recording_; }
  /// Names the operand on the recording's tape, for as long as it does not change.
  int64_t serial() const { return serial_; }
  void set_serial(int64_t serial) { serial_ = serial; }
  bool is_view() const { return root_.is_valid(); }
  /// Whether it is a reshape, which copies where strides demand it.
  bool may_copy() const { return may_copy_; }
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

  static Lazy* behind_disguise(nb::handle object);
  static nb::object create(Operand&& operand, Recording& recording, bool is_tensor);

  nb::object derive_copy(Operand&& operand) const;
  const Lazy& root() const { return is_view() ? of(root_) : *this; }
  Lazy& root() { return is_view() ? of(root_) : *this; }

  void read();
  nb::object draft();
  nb::object evaluate_stand_in() const;
  void mark_exposed();
  void replace_operand(Operand&& operand);
  void hold(const nb::object& array, bool is_private);
  void settle_as(const nb::object& array, bool is_private);
  void settle_view();
  bool must_copy() const;
  nb::object make_real_view() const;

  // What a repeated call needs of an argument comes first, up to the operand's owner.
  bool is_pending_ = false;
  bool is_exposed_ = false;
  bool is_private_ = false;
  bool is_bypassed_ = false;
  int64_t serial_ = kNoSerial;
  Recording* recording_;
  nb::object root_;
  /// The elements, if they are in memory. For a pending view this is a copy, which is only read.
  nb::object array_;
  MemorySpan span_;
  Operand operand_;

  std::shared_ptr<Recording> kept_recording_;
  /// The row-major array that a pending root reads, if it has been updated. See `draft`.
  nb::object draft_;
  int64_t view_count_ = 0;
  std::shared_ptr<ViewRecipe> recipe_;
  int part_ = kWholeResult;
  bool may_copy_ = false;
  Lazy* older_ = nullptr;
  Lazy* newer_ = nullptr;
};

/// Adds the types of lazy values to `module`, and the functions with which Python code evaluates them.
void define_lazy_types(nb::module_& module);
void define_framework_support(nb::module_& module);

}  // namespace restride::python
