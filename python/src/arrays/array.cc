#include "arrays/array.h"

#include "arrays/dlpack.h"
#include "arrays/tensor.h"
#include "errors.h"

namespace restride::python {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>, "NumPy's shapes and strides are used in place");

constinit Name array_function_method("__array_function__");

Array import_ndarray(nb::handle object, const Kind* kind, std::string_view operation) {
  PyArrayObject* array = as_ndarray(object);
  ElementType type = ElementType::from_numpy(reinterpret_cast<PyObject*>(PyArray_DESCR(array)), operation);
  const size_t rank = PyArray_NDIM(array);
  const Ints shape(PyArray_DIMS(array), rank), strides(PyArray_STRIDES(array), rank);
  return {View(PyArray_DATA(array), TensorDesc::strided(type.dtype(), shape, strides)), std::move(type), kind,
          nb::borrow(object)};
}

}  // namespace

Geometry Operand::geometry() const {
  return {value.shape(), strides.empty() ? dense_strides(value.shape(), {}, type.dtype().size()) : strides};
}

bool Operand::is_dense() const {
  if (strides.empty()) return true;
  const Geometry own = geometry();
  return is_dense_in(order_by_strides({&own, 1}), own, type.dtype().size());
}

TensorDesc Operand::result_desc() const {
  if (!keeps_channels_last || !is_channels_last(value.shape(), strides)) return value.dense_desc();
  return TensorDesc::strided(
      value.dtype(), value.shape(),
      dense_strides(value.shape(), channels_last_order(value.rank()), type.dtype().size()));
}

Operand Array::to_operand() && {
  const TensorDesc& desc = view.desc;
  Dims strides = desc.strides();
  if (desc.layout().rank() != 0) strides.clear();
  const bool has_channels_last = kind->has_channels_last && is_channels_last(desc.shape(), strides);
  const Device device = view.device;
  Operand operand{Value(std::move(view)), std::move(type),    kind,
                  std::move(owner),       std::move(strides), has_channels_last};
  operand.device = device;
  if (tracked.is_valid()) {
    operand.sources = std::make_shared<std::vector<Source>>(
        1, Source{operand.value, std::move(tracked), has_channels_last});
  }
  return operand;
}

bool has_geometry(nb::handle ndarray, Ints shape, Ints strides) {
  PyArrayObject* array = as_ndarray(ndarray);
  if (PyArray_NDIM(array) != std::ssize(shape)) return false;
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (PyArray_DIM(array, axis) != shape[axis] || PyArray_STRIDE(array, axis) != strides[axis]) return false;
  }
  return true;
}

nb::object as_array(nb::handle object, std::string_view operation, std::string_view name) {
  try {
    return checked(PyArray_FromAny(object.ptr(), nullptr, 0, 0, NPY_ARRAY_ENSUREARRAY, nullptr));
  } catch (const nb::python_error& error) {
    if (!error.type().is(PyExc_ValueError) || !is_list_or_tuple(object)) throw;
    fail(ErrorKind::value, operation, {name, " does not make an array: ", nb::str(error.value()).c_str()});
  }
}

Array import_memory(nb::handle object, Access access, std::string_view operation, std::string_view name) {
  if (const nb::object array = unwrap_lazy(object, access, operation); array.is_valid()) {
    return import_memory(array, access, operation, name);
  }
  if (const Kind* kind = kind_of(object)) {
    if (kind->framework) return import_dlpack(object, kind, access, operation, name);
    if (access == Access::write && !PyArray_ISWRITEABLE(as_ndarray(object))) {
      fail(ErrorKind::value, operation, {name, " is read-only"});
    }
    return import_ndarray(object, kind, operation);
  }
  if (const Tensor* tensor = Tensor::from(object)) return tensor->import(access, operation, name);

  const char* type_name = Py_TYPE(object.ptr())->tp_name;
  if (is_array(object) || type_has(object, array_function_method)) {
    fail(ErrorKind::type, operation,
         {name, " is a ", type_name,
          ", which means more than its elements; convert it to a plain array first"});
  }
  if (access == Access::write) fail(ErrorKind::type, operation, {name, " must be an array, not ", type_name});
  const nb::object array = as_array(object, operation, name);
  if (PyArray_ISOBJECT(as_ndarray(array))) {
    fail(ErrorKind::type, operation, {name, " must be an array, not ", describe(object)});
  }
  return import_ndarray(array, numpy_kind(), operation);
}

std::optional<Array> import_if_recordable(nb::handle object) {
  const Tensor* tensor = PyArray_CheckExact(object.ptr()) ? nullptr : Tensor::from(object);
  const nb::handle array = tensor ? nb::handle(tensor->data) : object;
  const Kind* kind = kind_of(array);
  if (!kind || !kind->lazy_type) return std::nullopt;
  try {
    if (kind->framework && !nb::cast<bool>(kind->framework.attr("is_plain")(array))) return std::nullopt;
    return import_memory(object, Access::read, "fuse", "an argument");
  } catch (const Error&) {
    return std::nullopt;
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    return std::nullopt;
  }
}

}  // namespace restride::python
