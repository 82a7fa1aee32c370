#pragma once

#include <optional>
#include <string_view>

#include "arrays/element_type.h"
#include "errors.h"
#include "restride/small_vector.h"

namespace restride::python {

/// One argument of a call. Its conversions raise errors that name the operation, the argument and the value.
class Argument {
 public:
  Argument(nb::handle object, std::string_view operation, std::string_view name)
      : object_(object), operation_(operation), name_(name) {}

  /// Null if the argument was left out.
  nb::handle object() const { return object_; }
  std::string_view operation() const { return operation_; }
  std::string_view name() const { return name_; }
  /// Neither left out nor None.
  bool given() const { return object_ && !object_.is_none(); }
  /// Whether it is a list, a tuple, or an array with an axis, rather than a single value.
  bool is_sequence() const;
  /// A part of this argument.
  Argument item(nb::handle part) const { return {part, operation_, name_}; }

  int64_t to_int() const;
  int64_t to_int(int64_t if_absent) const { return object_ ? to_int() : if_absent; }
  /// From a sequence of integers, or from one.
  Dims to_ints() const;
  bool to_bool(bool if_absent) const;
  std::string_view to_text() const;
  std::string_view to_text(std::string_view if_absent) const { return given() ? to_text() : if_absent; }
  /// From what `np.dtype` takes, or from another framework's name for a type.
  ElementType to_type() const;
  /// The items of a sequence, in a tuple so that they cannot change.
  nb::object to_tuple() const;

  /// Throws "operation: name must be expectation, not value".
  [[noreturn]] void reject(ErrorKind kind, std::string_view expectation) const;

 private:
  void check_length(int64_t limit) const;

  nb::handle object_;
  std::string_view operation_;
  std::string_view name_;
};

}  // namespace restride::python
