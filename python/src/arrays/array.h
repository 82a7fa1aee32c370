// Python's arrays as the library sees them.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "arrays/element_type.h"
#include "arrays/kind.h"
#include "arrays/memory_order.h"
#include "restride/value.h"

namespace restride::python {

/// An input that autograd follows.
struct Source {
  Value input;
  nb::object tensor;
  bool is_channels_last;
};
using Sources = std::shared_ptr<const std::vector<Source>>;

/// A value, with what Python needs to keep it valid and to turn it into an array.
struct Operand {
  Value value;
  ElementType type;
  const Kind* kind;
  /// Keeps alive all the memory that `value` reads.
  nb::object owner;
  /// The strides that the framework's own array would have. Empty for row-major.
  Dims strides = {};
  /// Whether a result stays channels-last if these strides are: it comes from such a tensor, or was made so.
  bool keeps_channels_last = false;
  /// Null unless autograd follows some of the inputs.
  Sources sources = {};
  /// Where the memory that `value` reads lies, and so where it is evaluated.
  Device device = {};

  Geometry geometry() const;
  /// Sets the strides to those of a new array whose axes lie in `order`.
  void lay_out(Ints order) { strides = dense_strides(value.shape(), order, type.dtype().size()); }
  /// Whether the framework's own array would fill its memory, with the axes in any order.
  bool is_dense() const;
  /// How it is stored as a result: row-major, channels-last, or in the layout of a `Tensor`.
  TensorDesc result_desc() const;
};

/// The addresses from an array's lowest byte to its highest.
struct MemorySpan {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  static MemorySpan at(const void* data, ByteRange range) {
    const auto address = reinterpret_cast<uintptr_t>(data);
    return {address + range.begin, address + range.end};
  }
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
  /// The array itself if autograd follows it, or else null.
  nb::object tracked = {};

  Operand to_operand() &&;
  MemorySpan span() const { return MemorySpan::at(view.data, view.desc.byte_range()); }
};

/// Whether a NumPy array has just this shape and these strides.
bool has_geometry(nb::handle ndarray, Ints shape, Ints strides);

/// What is done with an array. To expose it is to hand it to code that may keep it and write it at any time.
/// An update is a write that cannot tell in which order the elements lie.
enum class Access { read, update, write, expose };

/// Gives the array for a lazy value, and null for any other object. The lazy types set it when they are
/// defined.
inline nb::object (*unwrap_lazy)(nb::handle object, Access access, std::string_view purpose) = nullptr;

/// `np.asarray(object)`, with an error that names the operation and the argument.
nb::object as_array(nb::handle object, std::string_view operation, std::string_view name);

/// Imports an array, a `Tensor` or a lazy value, or for reading also what `np.asarray` takes. Errors call it
/// `name`.
Array import_memory(nb::handle object, Access access, std::string_view operation, std::string_view name);

/// Imports `object` if it is an array or a `Tensor` for which a lazy value can stand with nothing lost.
std::optional<Array> import_if_recordable(nb::handle object);

}  // namespace restride::python
