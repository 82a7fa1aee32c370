// The Python types of lazy values, with what they answer without evaluating. `restride._lazy` derives a class
// from them for each kind of array, which adds the rest of that kind's interface.
#include "arguments/nest.h"
#include "arrays/result.h"
#include "arrays/tensor.h"
#include "errors.h"
#include "fusing/lazy.h"
#include "fusing/numpy_routes.h"

namespace restride::python {
namespace {

nb::object unwrap(nb::handle object, Access access, std::string_view purpose) {
  Lazy* lazy = Lazy::from(object);
  return lazy ? lazy->unwrap(access, purpose) : nb::object();
}

/// An array with no elements, which knows what the framework calls the type and the device.
nb::object empty_like(const Operand& operand) {
  return Destination(TensorDesc(operand.type.dtype(), {0}), operand.type, operand.kind, operand.device)
      .finish();
}

nb::object get_shape(const Operand& operand) { return to_python(operand.value.shape()); }
nb::object get_ndim(const Operand& operand) { return nb::int_(operand.value.rank()); }
nb::object get_size(const Operand& operand) { return nb::int_(operand.value.size()); }
nb::object get_itemsize(const Operand& operand) { return nb::int_(operand.type.dtype().size()); }
nb::object get_nbytes(const Operand& operand) {
  return nb::int_(operand.value.size() * operand.type.dtype().size());
}
nb::object get_layout(const Operand& operand) { return nb::str(operand.value.layout().name().c_str()); }
nb::object get_dtype(const Operand& operand) {
  return operand.kind->framework ? nb::object(empty_like(operand).attr("dtype")) : operand.type.descr();
}

/// A proxy asks its array, whose shape and type can be changed in place.
template <nb::object (*kGet)(const Operand&)>
PyGetSetDef attribute(const char* name) {
  const getter get = [](PyObject* self, void* closure) {
    return guarded([&] {
      Lazy& lazy = Lazy::of(self);
      const auto* own_name = static_cast<const char*>(closure);
      return lazy.is_proxy() ? nb::getattr(lazy.unwrap(Access::read, own_name), own_name)
                             : kGet(lazy.operand());
    });
  };
  return {name, get, nullptr, nullptr, const_cast<char*>(name)};
}

Py_ssize_t length(PyObject* self) {
  Lazy& lazy = Lazy::of(self);
  if (lazy.is_proxy()) return PyObject_Length(lazy.unwrap(Access::read, "len").ptr());
  if (lazy.operand().value.rank() > 0) return lazy.operand().value.shape()[0];
  PyErr_SetString(PyExc_TypeError, "len() of unsized object");
  return -1;
}

PyObject* item_at(PyObject* self, Py_ssize_t position) {
  return guarded([&] { return checked(get_item(self, nb::int_(position).ptr())); });
}

/// Without the format, the bytes mean the same for every type. With it, only numbers survive the trip, so for
/// the rest NumPy must go on to `__array__`.
int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  Lazy& lazy = Lazy::of(self);
  view->obj = nullptr;
  if ((flags & PyBUF_FORMAT) && lazy.operand().type.dtype().code() == TypeCode::opaque) {
    PyErr_SetString(PyExc_BufferError,
                    "a lazy value of this type has no buffer format; call np.asarray first");
    return -1;
  }
  const nb::object array =
      nb::steal(guarded([&] { return lazy.unwrap(Access::expose, "the buffer protocol"); }));
  return array.is_valid() ? PyObject_GetBuffer(array.ptr(), view, flags) : -1;
}

template <Access kAccess>
nb::object unwrap_nest(nb::handle nest, const nb::str& purpose) {
  return map_nest(nest, [&](nb::handle leaf) { return unwrap(leaf, kAccess, text_of(purpose)); });
}

/// A class statement would make a type that the cycle collector follows, which costs more than all the rest
/// of a lazy value's life.
nb::object derive_lazy_type(const nb::str& name, const nb::type_object& base, const nb::dict& members) {
  if (reinterpret_cast<PyTypeObject*>(base.ptr())->tp_dealloc != deallocate_boxed<Lazy>)
    throw nb::type_error("expected a type of lazy values");
  PyType_Slot slots[] = {slot(Py_tp_dealloc, deallocate_boxed<Lazy>), {}};
  // Python 3.10 keeps the pointer to the name.
  PyType_Spec spec{nb::borrow<nb::str>(name.inc_ref()).c_str(), 0, 0, Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots};
  nb::object type = checked(PyType_FromSpecWithBases(&spec, base.ptr()));
  for (const auto& [key, member] : members) {
    if (text_of(key) != "__class__") {
      nb::setattr(type, key, member);
    } else {  // an assignment would change the type's own class
      nb::handle(reinterpret_cast<PyTypeObject*>(type.ptr())->tp_dict)[key] = member;
      PyType_Modified(reinterpret_cast<PyTypeObject*>(type.ptr()));
    }
  }
  return type;
}

}  // namespace

void define_lazy_types(nb::module_& module) {
  unwrap_lazy = unwrap;
  register_numpy_functions();

  static PyGetSetDef common[] = {
      attribute<get_shape>("shape"), attribute<get_ndim>("ndim"), attribute<get_dtype>("dtype"), {}};
  static PyGetSetDef of_tensors[] = {attribute<get_layout>("layout"), {}};
  static PyMethodDef of_arrays[] = {{"__array_function__", as_method(array_function), METH_FASTCALL, nullptr},
                                    {}};
  static PyGetSetDef of_ndarrays[] = {attribute<get_size>("size"),     attribute<get_itemsize>("itemsize"),
                                      attribute<get_nbytes>("nbytes"), transposed_attribute(),
                                      matrix_transposed_attribute(),   {}};

  const auto define = [&](const char* name, PyTypeObject* base, std::initializer_list<PyType_Slot> slots) {
    return define_boxed_type<Lazy>(module, name, Py_TPFLAGS_BASETYPE, slots, base);
  };
  PyTypeObject* base_type = define("restride._core.Lazy", nullptr, {slot(Py_tp_getset, common)});
  define("restride._core.LazyInLayout", base_type, {slot(Py_tp_getset, of_tensors)});
  PyTypeObject* array_type =
      define("restride._core.LazyArray", base_type,
             {slot(Py_tp_methods, of_arrays), slot(Py_mp_subscript, get_item), slot(Py_mp_length, length),
              slot(Py_sq_item, item_at), slot(Py_sq_length, length)});
  define("restride._core.LazyNumPyArray", array_type,
         {slot(Py_tp_methods, ndarray_methods()), slot(Py_tp_getset, of_ndarrays),
          slot(Py_bf_getbuffer, get_buffer)});

  using nb::literals::operator""_a;
  module.def("derive_lazy_type", derive_lazy_type, "name"_a, "base"_a, "members"_a);
  module.def("read", unwrap_nest<Access::read>, "nest"_a.none(), "purpose"_a,
             "Replaces lazy values by arrays that will only be read, and of which no view is kept.");
  module.def("update", unwrap_nest<Access::update>, "nest"_a.none(), "purpose"_a,
             "Like write, for a step that cannot tell the strides. Read its other operands first.");
  module.def("write", unwrap_nest<Access::write>, "nest"_a.none(), "purpose"_a,
             "Replaces lazy values by arrays that will be written now, and of which no view is kept.");
  module.def("expose", unwrap_nest<Access::expose>, "nest"_a.none(), "purpose"_a,
             "Replaces lazy values by arrays with which anything may be done, now or later.");
  module.def("is_proxy", [](nb::handle lazy) { return Lazy::checked_from(lazy).is_proxy(); }, "lazy"_a);
  module.def(
      "is_planned", [](nb::handle lazy) { return Lazy::checked_from(lazy).recording().is_plan(); }, "lazy"_a);
  module.def(
      "empty_like", [](nb::handle lazy) { return empty_like(Lazy::checked_from(lazy).operand()); }, "lazy"_a);
}

}  // namespace restride::python
