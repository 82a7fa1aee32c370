#include "repeats/array_form.h"

#include <bit>

#include "arrays/dlpack.h"

namespace restride::python {

int64_t number_of_qualified(PyArray_Descr* type) {
  if (!PyDataType_ISLEGACY(type) || PyDataType_METADATA(type) || PyDataType_HASFIELDS(type) ||
      PyDataType_HASSUBARRAY(type) || PyDataType_REFCHK(type))
    return -1;
  // A subclass of the scalar type, such as `np.record`, is part of the type.
  if (type->type_num == NPY_VOID && type->typeobj != &PyVoidArrType_Type) return -1;
  int64_t detail = PyDataType_ELSIZE(type);
  if (PyDataType_ISDATETIME(type)) {
    const auto& unit = reinterpret_cast<PyArray_DatetimeDTypeMetaData*>(PyDataType_C_METADATA(type))->meta;
    detail = int64_t{unit.num} << 6 | unit.base;
  }
  if (detail >> 40 != 0) return -1;
  return detail << 13 | (PyArray_ISNBO(type->byteorder) ? 0 : 1 << 12) | type->type_num;
}

std::optional<ArrayForm> ArrayForm::of_foreign(PyObject* object, QuickDescriber& describer) {
  const Kind* kind = kind_of(object);
  DLTensor tensor;
  if (!kind || !describer.describe(object, kind->exchange, tensor) ||
      tensor.device.device_type != nb::device::cpu::value || tensor.ndim > kMaxRank)
    return std::nullopt;
  const size_t rank = tensor.ndim;
  return ArrayForm{address_of(tensor),
                   kind,
                   std::bit_cast<uint32_t>(tensor.dtype),
                   tensor.dtype.bits * tensor.dtype.lanes / 8,
                   {tensor.shape, rank},
                   {tensor.strides, rank}};
}

}  // namespace restride::python
