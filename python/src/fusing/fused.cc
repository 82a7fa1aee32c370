// The Python type of fused functions.
#include "boxed.h"
#include "errors.h"
#include "fusing/callables.h"
#include "fusing/fused_call.h"

namespace restride::python {
namespace {

PyTypeObject* fused_type = nullptr;

struct Fused {
  vectorcallfunc vectorcall;
  PyObject* dict = nullptr;
  PyObject* weak_references = nullptr;
  FusedFunction wrapped;

  Fused(vectorcallfunc call, FusedFunction function) noexcept
      : vectorcall(call), wrapped(std::move(function)) {}
  ~Fused() {
    if (weak_references) PyObject_ClearWeakRefs(reinterpret_cast<PyObject*>(this) - 1);
    Py_XDECREF(dict);
  }
};

PyObject* call_fused(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  return guarded(
      [&] { return unbox<Fused>(self).wrapped.call(CallArguments::of_vectorcall(args, count, keywords)); });
}

PyObject* bind_as_method(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

int traverse_fused(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(unbox<Fused>(self).wrapped.function.ptr());
  Py_VISIT(unbox<Fused>(self).dict);
  return 0;
}

PyObject* reduce_fused(PyObject* self, PyObject* /*unused*/) {
  return guarded(
      [&] { return nb::module_::import_("restride._fuse").attr("reduce_fused")(nb::handle(self)); });
}

PyObject* describe_fused(PyObject* self) {
  return PyUnicode_FromFormat("<fused %R>", unbox<Fused>(self).wrapped.function.ptr());
}

}  // namespace

void define_fused(nb::module_& module) {
  static PyMemberDef members[] = {offset_member("__vectorcalloffset__", offsetof(Fused, vectorcall)),
                                  offset_member("__dictoffset__", offsetof(Fused, dict)),
                                  offset_member("__weaklistoffset__", offsetof(Fused, weak_references)),
                                  {}};
  static PyGetSetDef attributes[] = {{"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, {}};
  static PyMethodDef methods[] = {{"__reduce__", reduce_fused, METH_NOARGS, nullptr}, {}};
  fused_type = define_boxed_type<Fused>(
      module, "restride._core.Fused",
      Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_METHOD_DESCRIPTOR,
      {slot(Py_tp_call, PyVectorcall_Call), slot(Py_tp_descr_get, bind_as_method),
       slot(Py_tp_traverse, traverse_fused), slot(Py_tp_repr, describe_fused), slot(Py_tp_members, members),
       slot(Py_tp_getset, attributes), slot(Py_tp_methods, methods)});
  show_to_tracers(fused_type, "__call__", "call_fused");
  show_to_tracers(fused_type, "__get__", "bind_fused");
  module.def(
      "make_fused",
      [](nb::object function, bool has_own_out) {
        return box<Fused>(fused_type, call_fused, FusedFunction{std::move(function), has_own_out});
      },
      nb::arg("function"), nb::arg("has_own_out"));
}

}  // namespace restride::python
