#include "arrays/element_type.h"

#include <algorithm>
#include <array>

#include "errors.h"

namespace restride::python {
namespace {

/// A type that NumPy, or ml_dtypes, shares with DLPack.
struct SharedType {
  std::string_view name;
  TypeCode code;
  int numpy_number;
  DLPackType dlpack;

  /// The fp8 types are opaque, and are told apart by their DLPack codes.
  DType dtype() const { return code == TypeCode::opaque ? DType::opaque(1, dlpack.code) : DType(code); }
};

constexpr SharedType kSharedTypes[] = {
    {"bool", TypeCode::boolean, NPY_BOOL, {6, 8}},
    {"int8", TypeCode::i8, NPY_INT8, {0, 8}},
    {"int16", TypeCode::i16, NPY_INT16, {0, 16}},
    {"int32", TypeCode::i32, NPY_INT32, {0, 32}},
    {"int64", TypeCode::i64, NPY_INT64, {0, 64}},
    {"uint8", TypeCode::u8, NPY_UINT8, {1, 8}},
    {"uint16", TypeCode::u16, NPY_UINT16, {1, 16}},
    {"uint32", TypeCode::u32, NPY_UINT32, {1, 32}},
    {"uint64", TypeCode::u64, NPY_UINT64, {1, 64}},
    {"float16", TypeCode::f16, NPY_FLOAT16, {2, 16}},
    {"float32", TypeCode::f32, NPY_FLOAT32, {2, 32}},
    {"float64", TypeCode::f64, NPY_FLOAT64, {2, 64}},
    {"complex64", TypeCode::c64, NPY_COMPLEX64, {5, 64}},
    {"complex128", TypeCode::c128, NPY_COMPLEX128, {5, 128}},
    {"bfloat16", TypeCode::bf16, NPY_NOTYPE, {4, 16}},
    {"float8_e3m4", TypeCode::opaque, NPY_NOTYPE, {7, 8}},
    {"float8_e4m3", TypeCode::opaque, NPY_NOTYPE, {8, 8}},
    {"float8_e4m3b11fnuz", TypeCode::opaque, NPY_NOTYPE, {9, 8}},
    {"float8_e4m3fn", TypeCode::opaque, NPY_NOTYPE, {10, 8}},
    {"float8_e4m3fnuz", TypeCode::opaque, NPY_NOTYPE, {11, 8}},
    {"float8_e5m2", TypeCode::opaque, NPY_NOTYPE, {12, 8}},
    {"float8_e5m2fnuz", TypeCode::opaque, NPY_NOTYPE, {13, 8}},
    {"float8_e8m0fnu", TypeCode::opaque, NPY_NOTYPE, {14, 8}},
};

constexpr auto kCodeOfNumpyNumber = [] {
  std::array<TypeCode, NPY_NOTYPE> codes{};
  codes.fill(TypeCode::opaque);
  codes[NPY_LONGLONG] = TypeCode::i64;  // NumPy has two numbers for each 64-bit integer type
  codes[NPY_ULONGLONG] = TypeCode::u64;
  for (const SharedType& type : kSharedTypes) {
    if (type.numpy_number != NPY_NOTYPE) codes[type.numpy_number] = type.code;
  }
  return codes;
}();

template <class Predicate>
const SharedType* find_shared(Predicate predicate) {
  const SharedType* found = std::find_if(std::begin(kSharedTypes), std::end(kSharedTypes), predicate);
  return found == std::end(kSharedTypes) ? nullptr : found;
}

const SharedType& shared_type(DType dtype) {
  const SharedType* found = find_shared([&](const SharedType& type) {
    return type.code == dtype.code() && (type.code != TypeCode::opaque || type.dtype() == dtype);
  });
  if (!found) throw Error(ErrorKind::type, "only NumPy arrays can hold elements of type " + dtype.name());
  return *found;
}

}  // namespace

ElementType ElementType::from_numpy(nb::handle descr, std::string_view operation) {
  PyArray_Descr* type = as_descr(descr);
  if (PyArray_ISNBO(type->byteorder)) {
    const auto number = static_cast<size_t>(type->type_num);
    if (number < kCodeOfNumpyNumber.size() && kCodeOfNumpyNumber[number] != TypeCode::opaque) {
      return {kCodeOfNumpyNumber[number], descr};
    }
    constexpr std::string_view kMlDtypes = "ml_dtypes.";
    if (const std::string_view name = type->typeobj->tp_name; name.starts_with(kMlDtypes)) {
      if (const auto shared = from_name(name.substr(kMlDtypes.size()))) return {shared->dtype_, descr};
    }
  }
  if (PyDataType_REFCHK(type)) {
    fail(ErrorKind::type, operation,
         {"elements of ", describe(descr), " refer to other objects, so they cannot be moved as bytes"});
  }
  if (PyDataType_ELSIZE(type) == 0) {
    fail(ErrorKind::type, operation, {"elements of ", describe(descr), " have no size"});
  }
  return {DType::opaque(PyDataType_ELSIZE(type)), descr};
}

std::optional<ElementType> ElementType::from_dlpack(DLPackType type) {
  const SharedType* found = find_shared([&](const SharedType& shared) {
    return shared.dlpack.code == type.code && shared.dlpack.bits == type.bits && type.lanes == 1;
  });
  if (!found) return std::nullopt;
  return ElementType(found->dtype(), {});
}

std::optional<ElementType> ElementType::from_name(std::string_view name) {
  const SharedType* found = find_shared([&](const SharedType& type) { return type.name == name; });
  if (!found) return std::nullopt;
  return ElementType(found->dtype(), {});
}

nb::object ElementType::find_descr() const {
  const SharedType& type = shared_type(dtype_);
  if (type.numpy_number != NPY_NOTYPE) return checked(PyArray_DescrFromType(type.numpy_number));
  const nb::object scalar_type = nb::module_::import_("ml_dtypes").attr(nb::str(name().c_str()));
  return checked(PyArray_DescrFromTypeObject(scalar_type.ptr()));
}

ElementType ElementType::canonical() const {
  PyArray_Descr* type = as_descr(descr_);
  if (!is_numpy_only() || (PyArray_ISNBO(type->byteorder) && !PyDataType_HASFIELDS(type))) return *this;
  return from_numpy(checked(PyArray_PromoteTypes(type, type)), "concatenate");
}

DLPackType ElementType::to_dlpack() const { return shared_type(dtype_).dlpack; }

std::string ElementType::name() const {
  return is_numpy_only() ? nb::str(descr_).c_str() : std::string(shared_type(dtype_).name);
}

}  // namespace restride::python
