// The Python type `restride.Plan`.
#include "boxed.h"
#include "errors.h"
#include "fusing/callables.h"
#include "fusing/frozen_plan.h"
#include "portable/portable.h"

namespace restride::python {
namespace {

PyTypeObject* plan_type = nullptr;

struct BoxedPlan {
  vectorcallfunc vectorcall;
  FrozenPlan* frozen;

  BoxedPlan(vectorcallfunc call, std::unique_ptr<FrozenPlan>&& plan) noexcept
      : vectorcall(call), frozen(plan.release()) {}
  BoxedPlan(const BoxedPlan&) = delete;
  BoxedPlan& operator=(const BoxedPlan&) = delete;
  ~BoxedPlan() { delete frozen; }
};

FrozenPlan& frozen_plan(PyObject* self) { return *unbox<BoxedPlan>(self).frozen; }

PyObject* call_plan(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  return guarded([&] { return frozen_plan(self).call(CallArguments::of_vectorcall(args, count, keywords)); });
}

PyObject* explain(PyObject* self, PyObject* /*unused*/) {
  return guarded([&] { return nb::str(frozen_plan(self).plan().explain().c_str()); });
}

PyObject* get_passes(PyObject* self, void* /*closure*/) {
  return PyLong_FromLong(frozen_plan(self).plan().passes());
}

PyObject* describe_plan(PyObject* self) {
  const Plan& plan = frozen_plan(self).plan();
  return PyUnicode_FromFormat("<restride.Plan: inputs=%zu, outputs=%zu, passes=%d>", plan.inputs().size(),
                              plan.outputs().size(), plan.passes());
}

int traverse_plan(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return frozen_plan(self).traverse(visit, arg);
}

}  // namespace

const FrozenPlan& to_frozen_plan(nb::handle plan) {
  if (!Py_IS_TYPE(plan.ptr(), plan_type)) fail(ErrorKind::type, "plan", {describe(plan), " is not a plan"});
  return frozen_plan(plan.ptr());
}

nb::object to_python(std::unique_ptr<FrozenPlan> plan) {
  return box<BoxedPlan>(plan_type, call_plan, std::move(plan));
}

void define_plan(nb::module_& module) {
  static PyMemberDef members[] = {offset_member("__vectorcalloffset__", offsetof(BoxedPlan, vectorcall)), {}};
  static PyMethodDef methods[] = {
      {"explain", explain, METH_NOARGS, "explain($self, /)\n--\n\nA few lines on what a call does."},
      {"__reduce__", reduce_plan, METH_NOARGS, nullptr},
      {}};
  static PyGetSetDef attributes[] = {
      {"passes", get_passes, nullptr, "1, unless the chain had to be cut.", nullptr}, {}};
  plan_type = define_boxed_type<BoxedPlan>(
      module, "restride.Plan", Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_HAVE_GC,
      {slot(Py_tp_doc,
            "A function frozen by restride.plan. Call it with the same arguments, other arrays, and out=."),
       slot(Py_tp_call, PyVectorcall_Call), slot(Py_tp_traverse, traverse_plan),
       slot(Py_tp_repr, describe_plan), slot(Py_tp_members, members), slot(Py_tp_methods, methods),
       slot(Py_tp_getset, attributes)});
  module.def(
      "make_plan",
      [](nb::handle function, const nb::tuple& args, const nb::dict& kwargs) {
        return to_python(FrozenPlan::record(function, args, kwargs));
      },
      nb::arg("function"), nb::arg("args"), nb::arg("kwargs"));
}

}  // namespace restride::python
