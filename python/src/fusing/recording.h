#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "arrays/kind.h"
#include "repeats/spare_disguises.h"
#include "repeats/tape.h"

namespace restride::python {

class Lazy;

/// One run of a function on lazy values. It knows which of them are still pending, that is, without memory
/// of their own or of their base.
///
/// A pending value reads the memory of settled ones, so none of that may change while any is pending.
class Recording : public std::enable_shared_from_this<Recording> {
 public:
  enum class Mode {
    /// The arguments are arrays, and whatever cannot be recorded is evaluated.
    fuse,
    /// The arguments are only shapes, strides and types.
    plan,
    /// A plan that a `Graph` is made of. Its values are all arrays to Python, whatever their layouts.
    graph
  };

  explicit Recording(Mode mode) : mode_(mode), serial_(next_serial++) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  bool is_plan() const { return mode_ != Mode::fuse; }
  bool is_graph() const { return mode_ == Mode::graph; }
  bool is_closed() const { return is_closed_; }
  /// Whether an operation on values of both belongs to this one. The other's are then evaluated.
  bool outranks(const Recording& other) const {
    return is_plan() != other.is_plan() ? is_plan() : serial_ < other.serial_;
  }
  /// In a plan, raises an error that names `purpose`.
  void require_data(std::string_view purpose) const;

  /// Notes whether the autograd of `kind`, if it has one, is on.
  void note_grad_mode(const Kind& kind);
  /// Nothing is recorded in another mode, such as an inner `no_grad`: only the framework knows all it means.
  bool is_in_own_grad_mode() const;
  /// Runs `body`, which evaluates what was recorded, in the mode in which it was.
  void in_own_grad_mode(const std::function<void()>& body) const;

  /// The lazy values for the arguments, until the recording is closed.
  std::vector<nb::object>& arguments() { return arguments_; }

  /// Only a fused call has a tape. Null also during a `TapePause`.
  Tape* tape() { return is_plan() || tape_pauses_ > 0 ? nullptr : &tape_; }
  class TapePause {
   public:
    explicit TapePause(Recording& recording) : count_(++recording.tape_pauses_) {}
    TapePause(const TapePause&) = delete;
    TapePause& operator=(const TapePause&) = delete;
    ~TapePause() { --count_; }

   private:
    int& count_;
  };

  nb::object spare_disguise(const Lazy& lazy) { return disguises_.disguise(lazy, is_grad_enabled_); }
  void give_up_disguises() { disguises_.give_up(); }

  /// Counts the times that its values came to read memory which only this call has.
  uint64_t evaluations() const { return evaluations_; }
  void note_evaluation() { ++evaluations_; }

  void add_pending(Lazy& lazy);
  void remove_pending(Lazy& lazy);
  /// Settles every pending value, or only `root` and its views. All copies among them are made in one pass.
  void settle(const Lazy* root = nullptr);

  /// Settles the values that outlive the call, which from now on only forward to their arrays.
  void close();
  /// Starts another call, with the tape of this one. No lazy value of this one may be left.
  void reopen();
  /// For a closed one that will not be reopened.
  void drop_tape() {
    tape_ = {};
    disguises_.give_up();
  }

 private:
  /// Returns whether there was anything to settle.
  bool settle_current(const Lazy* root);

  static inline uint64_t next_serial = 0;

  Mode mode_;
  uint64_t serial_;
  bool is_closed_ = false;
  const Kind* differentiable_kind_ = nullptr;
  bool is_grad_enabled_ = false;
  std::vector<nb::object> arguments_;
  /// A list through the values themselves, newest first.
  Lazy* newest_pending_ = nullptr;
  Tape tape_;
  SpareDisguises disguises_;
  int tape_pauses_ = 0;
  uint64_t evaluations_ = 0;
};

}  // namespace restride::python
