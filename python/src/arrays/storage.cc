#include "arrays/storage.h"

#include "arrays/dlpack.h"
#include "arrays/tensor.h"

namespace restride::python {
namespace {

PyTypeObject* storage_type = nullptr;

nb::object dense_array(nb::object storage, const Dims& shape, const Dims& strides, const ElementType& type,
                       const Kind* kind) {
  if (kind->framework) return export_dlpack(storage, {shape, strides}, type, kind);
  nb::object array = checked(PyArray_NewFromDescr(&PyArray_Type, as_descr(type.descr().release()),
                                                  std::ssize(shape), shape.data(), strides.data(),
                                                  data_of(storage), NPY_ARRAY_WRITEABLE, nullptr));
  if (PyArray_SetBaseObject(as_ndarray(array), storage.release().ptr()) < 0) throw nb::python_error();
  return array;
}

}  // namespace

nb::object new_storage(int64_t bytes) { return box<Buffer>(storage_type, Buffer(bytes)); }

nb::object array_on(nb::object storage, const TensorDesc& desc, const ElementType& type, const Kind* kind) {
  if (desc.layout().rank() == 0 || desc.layout().is_row_major())
    return dense_array(std::move(storage), desc.shape(), desc.strides(), type, kind);
  nb::object data =
      dense_array(std::move(storage), desc.physical_shape(), desc.physical_strides(), type, kind);
  return to_python(Tensor{std::move(data), desc.layout(), desc.shape()});
}

void define_storage(nb::handle module) {
  // NumPy asks the base for a writable buffer before it makes an array writable again.
  const getbufferproc get_buffer = [](PyObject* self, Py_buffer* view, int flags) {
    const Buffer& buffer = unbox<Buffer>(self);
    return PyBuffer_FillInfo(view, self, buffer.data(), static_cast<Py_ssize_t>(buffer.size()), 0, flags);
  };
  storage_type =
      define_boxed_type<Buffer>(module, "restride._core._Storage", 0, {slot(Py_bf_getbuffer, get_buffer)});
}

}  // namespace restride::python
