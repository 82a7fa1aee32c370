#include "arrays/tensor.h"

#include "arguments/argument.h"
#include "arguments/signature.h"
#include "arrays/gradients.h"
#include "arrays/result.h"
#include "errors.h"
#include "restride/ops.h"

namespace restride::python {
namespace {

PyTypeObject* tensor_type = nullptr;

/// The logical shape that fills every block of a physical one.
Dims full_shape(const Dims& physical, const Layout& layout) {
  const int rank = layout.rank();
  if (std::ssize(physical) != rank + layout.block_count()) {
    fail(ErrorKind::value, "Tensor",
         {"data has shape ", describe(physical), ", but layout ", layout.name(), " has ",
          std::to_string(rank + layout.block_count()), " axes in memory; pass the logical shape"});
  }
  Dims shape(rank);
  for (int position = 0; position < rank; ++position) {
    const int axis = layout.axis_at(position);
    if (__builtin_mul_overflow(physical[position], layout.lanes(axis), &shape[axis])) {
      fail(ErrorKind::value, "Tensor", {"data of shape ", describe(physical), " is too large"});
    }
  }
  return shape;
}

Tensor wrap(nb::object data, nb::handle layout_name, nb::handle logical_shape) {
  if (nb::object array = unwrap_lazy(data, Access::expose, "Tensor"); array.is_valid())
    data = std::move(array);
  const Layout layout(Argument(layout_name, "Tensor", "layout").to_text());
  if (Tensor::from(data)) fail(ErrorKind::type, "Tensor", {"data is a Tensor already; use reorder"});
  const Array array = import_memory(data, Access::read, "Tensor", "data");
  if (!kind_of(data)) data = array.owner;
  const TensorDesc& given = array.view.desc;

  const Argument shape(logical_shape, "Tensor", "shape");
  const TensorDesc desc(given.dtype(), shape.given() ? shape.to_ints() : full_shape(given.shape(), layout),
                        layout);
  const Dims physical = desc.physical_shape();
  if (given.shape() != physical) {
    if (given.rank() != 1 || given.byte_size() != desc.byte_size()) {
      fail(ErrorKind::value, "Tensor",
           {"data has shape ", describe(given.shape()), ", but ", describe(desc.shape()), " in layout ",
            layout.name(), " needs ", describe(physical), ", or as many elements in one axis"});
    }
    data = data.attr("reshape")(to_python(physical));  // of a vector, this is always a view
  }
  return {std::move(data), layout, desc.shape()};
}

nb::object to_ndarray(const Tensor& self, nb::handle dtype, nb::handle copy) {
  if (copy.is(Py_False)) fail(ErrorKind::value, "Tensor", {"the logical array is always a copy"});
  Operand plain = self.import(Access::read, "Tensor", "data").to_operand();
  if (plain.device.is_cuda()) {
    fail(ErrorKind::type, "Tensor",
         {"its data is on ", plain.device.name(),
          ", which NumPy cannot read; reorder it, and copy that to the CPU"});
  }
  plain.value = reorder(plain.value, {});
  plain.kind = numpy_kind();
  const nb::object array = evaluate(plain);
  return dtype.is_none() ? array : array.attr("astype")(dtype, nb::arg("copy") = false);
}

nb::str layout_name(const Tensor& self) { return nb::str(self.layout.name().c_str()); }

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self)) Py_VISIT(nb::inst_ptr<Tensor>(self)->data.ptr());
  return 0;
}

}  // namespace

const Tensor* Tensor::from(nb::handle object) {
  return Py_IS_TYPE(object.ptr(), tensor_type) && nb::inst_ready(object) ? nb::inst_ptr<Tensor>(object)
                                                                         : nullptr;
}

Array Tensor::import(Access access, std::string_view operation, std::string_view name) const {
  Array array = import_memory(data, access, operation, name);
  if (array.tracked.is_valid()) refuse_gradient(operation, name, "a restride.Tensor cannot carry");
  TensorDesc& desc = array.view.desc;
  // An array's shape can be changed in place.
  if (const Dims physical = TensorDesc(desc.dtype(), shape, layout).physical_shape();
      physical != desc.shape()) {
    fail(ErrorKind::value, operation,
         {"the data of ", name, " now has shape ", describe(desc.shape()), ", not ", describe(physical)});
  }
  desc = TensorDesc::strided(desc.dtype(), shape, layout, desc.strides());
  return array;
}

nb::object to_python(Tensor tensor) { return nb::cast(std::move(tensor)); }

void define_tensor(nb::module_& module) {
  using nb::literals::operator""_a;
  static PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void*>(traverse)}, {}};
  nb::class_<Tensor> type(module, "Tensor", nb::is_final(), nb::type_slots(slots),
                          "An array whose logical axes lie in memory in a named layout, such as nChw16c.");
  type.def(
          "__init__",
          [](Tensor* self, const nb::args& args, const nb::kwargs& kwargs) {
            static constexpr Signature kSignature("Tensor(data, layout, shape=None)");
            const Signature::Bound bound = kSignature.bind({items_of(args), kwargs});
            new (self) Tensor(wrap(nb::borrow(bound[0]), bound[1], bound[2]));
          },
          nb::sig("def __init__(self, data, layout, shape=None)"),
          "Wraps `data`, which has the layout's physical shape or is flat, without copying it.")
      .def_prop_ro(
          "data", [](const Tensor& self) { return self.data; }, "The elements as they lie in memory.")
      .def_prop_ro("layout", layout_name, "The name of the layout.")
      .def_prop_ro(
          "shape", [](const Tensor& self) { return to_python(self.shape); }, "The logical shape.")
      .def_prop_ro("ndim", [](const Tensor& self) { return self.shape.size(); })
      .def_prop_ro("dtype", [](const Tensor& self) -> nb::object { return self.data.attr("dtype"); })
      .def("__array__", to_ndarray, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__reduce__",
           [](nb::handle_t<Tensor> self) {
             return nb::make_tuple(
                 self.type(), nb::make_tuple(self.attr("data"), self.attr("layout"), self.attr("shape")));
           })
      .def("__repr__", [](const Tensor& self) {
        return nb::str("Tensor(shape={}, dtype={}, layout={!r})")
            .format(to_python(self.shape), self.data.attr("dtype"), layout_name(self));
      });
  type.attr("__module__") = "restride";
  tensor_type = reinterpret_cast<PyTypeObject*>(type.ptr());
}

}  // namespace restride::python
