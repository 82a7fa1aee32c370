// Python's arrays as the library sees them.
#pragma once

#include <optional>
#include <string_view>

#include "arrays/element_type.h"
#include "arrays/kind.h"
#include "restride/value.h"

namespace restride::python {

/// A value, with what Python needs to keep it valid and to turn it into an array.
struct Operand {
  Value value;
  ElementType type;
  const Kind* kind;
  /// Keeps alive all the memory that `value` reads.
  nb::object owner;
};

/// The addresses from an array's lowest byte to its highest.
struct MemorySpan {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  bool overlaps(const MemorySpan& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
};

/// The memory of an array or a `Tensor`.
struct Array {
  View view;
  ElementType type;
  const Kind* kind;
  nb::object owner;

  Operand to_operand() && { return {Value(std::move(view)), std::move(type), kind, std::move(owner)}; }
  MemorySpan span() const;
};

/// What is done with an array. To expose it is to hand it to code that may keep it and write it at any time.
enum class Access { read, write, expose };

/// Gives the array for a lazy value, and null for any other object. The lazy types set it when they are
/// defined.
inline nb::object (*unwrap_lazy)(nb::handle object, Access access, std::string_view purpose) = nullptr;

/// Imports an array, a `Tensor` or a lazy value, or for reading also what `np.asarray` takes. Errors call it
/// `name`.
Array import_memory(nb::handle object, Access access, std::string_view operation, std::string_view name);

/// Imports `object` if it is an array or a `Tensor` for which a lazy value can stand with nothing lost.
std::optional<Array> import_if_recordable(nb::handle object);

}  // namespace restride::python
