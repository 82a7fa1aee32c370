#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "python_api.h"
#include "restride/dtype.h"

namespace restride::python {

/// DLPack's description of a type.
struct DLPackType {
  uint8_t code = 0;
  uint8_t bits = 0;
  uint16_t lanes = 1;
};

/// The library's type together with NumPy's, which also knows units, fields and byte order.
class ElementType {
 public:
  /// Refuses types that hold references.
  static ElementType from_numpy(nb::handle descr, std::string_view operation);
  /// Nothing for packed and unknown types.
  static std::optional<ElementType> from_dlpack(DLPackType type);
  /// The types that the frameworks share, by their common name: "float32", "bfloat16", "float8_e5m2".
  static std::optional<ElementType> from_name(std::string_view name);
  /// One of those shared types.
  static ElementType from_library(DType dtype) { return {dtype, {}}; }

  DType dtype() const { return dtype_; }
  /// NumPy's type. For a bfloat16 or fp8 that came through DLPack, this needs ml_dtypes.
  nb::object descr() const { return descr_.is_valid() ? descr_ : find_descr(); }
  /// Whether this type was made from that very object, which is quicker to ask than equality.
  bool came_from(const PyArray_Descr* descr) const { return as_descr(descr_) == descr; }
  /// Whether only NumPy knows what the bytes mean.
  bool is_numpy_only() const { return dtype_.code() == TypeCode::opaque && dtype_.tag() == 0; }
  /// The type that NumPy joins such elements into: in native byte order, and with no gaps in a structure.
  ElementType canonical() const;
  DLPackType to_dlpack() const;
  std::string name() const;

  friend bool operator==(const ElementType& a, const ElementType& b) {
    return a.dtype_ == b.dtype_ &&
           (!a.is_numpy_only() || PyArray_EquivTypes(as_descr(a.descr_), as_descr(b.descr_)));
  }

 private:
  ElementType(DType dtype, nb::handle descr) : dtype_(dtype), descr_(nb::borrow(descr)) {}
  nb::object find_descr() const;

  DType dtype_;
  nb::object descr_;
};

}  // namespace restride::python
