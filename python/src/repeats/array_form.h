#pragma once

#include <optional>

#include "arrays/kind.h"
#include "restride/span.h"

namespace restride::python {

/// `number_of` for all but the usual types.
int64_t number_of_qualified(PyArray_Descr* type);

/// A number that tells one of NumPy's types from all others. Negative for those that have fields, metadata or
/// references.
inline int64_t number_of(PyArray_Descr* type) {
  const bool is_usual = PyTypeNum_ISNUMBER(type->type_num) && PyArray_ISNBO(type->byteorder) &&
                        !PyDataType_METADATA(type) && !PyDataType_HASFIELDS(type);
  return is_usual ? type->type_num : number_of_qualified(type);
}

/// All that an operation can see of an array on the CPU, but its elements. Arrays that differ only in `data`
/// can take each other's places in a plan.
struct ArrayForm {
  void* data;
  /// Null for NumPy's own type, which is the quickest to tell.
  const Kind* kind;
  int64_t type;
  int64_t element_size;
  /// They last until Python code runs. The strides are in the library's own unit.
  Ints shape;
  Ints strides;

  /// Nothing if the array is more than that, or if it takes Python code to find out.
  static std::optional<ArrayForm> of(PyObject* object, QuickDescriber& describer) {
    return PyArray_CheckExact(object) ? of_ndarray(as_ndarray(object)) : of_foreign(object, describer);
  }
  static std::optional<ArrayForm> of_ndarray(PyArrayObject* array) {
    const int64_t type = number_of(PyArray_DESCR(array));
    if (type < 0) return std::nullopt;
    const size_t rank = PyArray_NDIM(array);
    const Ints shape(PyArray_DIMS(array), rank), strides(PyArray_STRIDES(array), rank);
    return ArrayForm{PyArray_DATA(array), nullptr, type, PyArray_ITEMSIZE(array), shape, strides};
  }
  static std::optional<ArrayForm> of_foreign(PyObject* object, QuickDescriber& describer);

  /// Appends all but `data`, as numbers that can be read back in only one way.
  template <class Words>
  void spell(Words& words) const {
    words.push_back(reinterpret_cast<intptr_t>(kind));
    words.push_back(type << 8 | std::ssize(shape));
    words.append(shape);
    words.append(strides);
  }
  bool is_spelled_by(Ints words) const {
    bool is_same =
        words[0] == reinterpret_cast<intptr_t>(kind) && words[1] == (type << 8 | std::ssize(shape));
    for (size_t axis = 0; is_same && axis < shape.size(); ++axis)
      is_same = words[2 + axis] == shape[axis] && words[2 + shape.size() + axis] == strides[axis];
    return is_same;
  }
};

}  // namespace restride::python
