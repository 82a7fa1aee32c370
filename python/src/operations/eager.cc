// The package's functions: `restride.pad` and the others.
#include "boxed.h"
#include "errors.h"
#include "operations/perform.h"

namespace restride::python {
namespace {

/// A type of its own, because tracers give up at a built-in function.
struct Function {
  vectorcallfunc vectorcall;
  const Operation* operation;
  PyObject* dict = nullptr;  // functions are never released
};

PyObject* call_function(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  return guarded([&] {
    return perform(*unbox<Function>(self).operation, CallArguments::of_vectorcall(args, count, keywords));
  });
}

PyObject* name_of(PyObject* self, PyObject* /*unused*/) { return PyObject_GetAttrString(self, "__name__"); }

PyTypeObject* define_function_type(nb::handle module) {
  static PyMemberDef members[] = {offset_member("__vectorcalloffset__", offsetof(Function, vectorcall)),
                                  offset_member("__dictoffset__", offsetof(Function, dict)),
                                  {}};
  static PyGetSetDef attributes[] = {{"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, {}};
  static PyMethodDef methods[] = {{"__reduce__", name_of, METH_NOARGS, nullptr}, {}};
  const reprfunc describe = [](PyObject* self) {
    return guarded([&] { return nb::str("<function restride.{}>").format(checked(name_of(self, nullptr))); });
  };
  // It does not bind, but `inspect` and `help` know a function by this slot.
  const descrgetfunc get = [](PyObject* self, PyObject*, PyObject*) { return Py_NewRef(self); };
  PyTypeObject* type = define_boxed_type<Function>(
      module, "restride._core.Function", Py_TPFLAGS_HAVE_VECTORCALL,
      {slot(Py_tp_call, PyVectorcall_Call), slot(Py_tp_descr_get, get), slot(Py_tp_repr, describe),
       slot(Py_tp_members, members), slot(Py_tp_getset, attributes), slot(Py_tp_methods, methods)});
  show_to_tracers(type, "__call__", "call_operation");
  return type;
}

void define(nb::handle module, PyTypeObject* type, const Operation& operation) {
  const std::string_view name = operation.signature.name();
  const nb::str python_name(name.data(), name.size());
  const nb::object function = box<Function>(type, Function{call_function, &operation});
  function.attr("__name__") = python_name;
  function.attr("__qualname__") = python_name;
  function.attr("__module__") = "restride";
  function.attr("__doc__") = operation.doc;
  function.attr("__text_signature__") = std::string(operation.signature.text().substr(name.size())).c_str();
  nb::setattr(module, python_name, function.inc_ref());
}

}  // namespace

void define_eager_functions(nb::handle module) {
  PyTypeObject* type = define_function_type(module);
  for (const Operation* operation :
       {&kCopy,    &kSlice,     &kPad,          &kSplit,        &kArraySplit, &kConcatenate,
        &kStack,   &kTranspose, &kReshape,      &kSqueeze,      &kExpandDims, &kBroadcastTo,
        &kTile,    &kRepeat,    &kRoll,         &kFlip,         &kTake,       &kAsType,
        &kReorder, &kFill,      &kDepthToSpace, &kSpaceToDepth, &kRearrange}) {
    define(module, type, *operation);
  }
}

}  // namespace restride::python
