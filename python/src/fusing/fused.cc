// `restride.fuse`: runs a function on lazy values, then evaluates all that it returns in one pass.
#include "arguments/nest.h"
#include "arguments/signature.h"
#include "arrays/result.h"
#include "arrays/tensor.h"
#include "errors.h"
#include "fusing/callables.h"
#include "fusing/copied_containers.h"
#include "fusing/lazy.h"

namespace restride::python {
namespace {

PyTypeObject* fused_type = nullptr;

struct Fused {
  vectorcallfunc vectorcall;
  nb::object function;
  /// A function with a parameter `out` gets that argument itself.
  bool has_own_out;
  PyObject* dict = nullptr;
  PyObject* weak_references = nullptr;

  Fused(vectorcallfunc call, nb::object wrapped, bool own_out) noexcept
      : vectorcall(call), function(std::move(wrapped)), has_own_out(own_out) {}
  ~Fused() {
    if (weak_references) PyObject_ClearWeakRefs(reinterpret_cast<PyObject*>(this) - 1);
    Py_XDECREF(dict);
  }
};

/// One call of a fused function.
class FusedCall {
 public:
  nb::object run(const Fused& fused, const CallArguments& arguments) {
    nb::object skeleton;
    try {
      const nb::object returned = call(fused, arguments);
      containers_.write_back();
      skeleton = map_nest(returned, [this](nb::handle leaf) { return collect(leaf); });
    } catch (...) {
      abandon();
      throw;
    }
    // Whatever is still pending has escaped. It must read the inputs before `out` can overwrite them.
    recording_->close();
    return fill_holes(skeleton, evaluate(results_, match_outs(skeleton, out_, "fuse"), "fuse"));
  }

 private:
  nb::object call(const Fused& fused, const CallArguments& arguments) {
    const LeafMap to_lazy = [this](nb::handle leaf) { return stand_in(leaf); };
    const CopyListener on_copy = [this](nb::handle original, nb::handle copy) {
      containers_.add(original, copy);
    };
    recording_->arguments().reserve(arguments.positional.size());
    const nb::object args = checked(PyTuple_New(std::ssize(arguments.positional)));
    for (size_t i = 0; i < arguments.positional.size(); ++i) {
      PyTuple_SET_ITEM(args.ptr(), i, map_nest(arguments.positional[i], to_lazy, on_copy).release().ptr());
    }
    nb::object kwargs;
    arguments.for_each_keyword([&](nb::handle name, nb::handle value) {
      if (!fused.has_own_out && text_of(name) == "out") {
        if (!value.is_none()) out_ = value;
        return;
      }
      if (!kwargs.is_valid()) kwargs = nb::dict();
      kwargs[name] = map_nest(value, to_lazy, on_copy);
    });
    if (has_dask_argument_) {
      return nb::module_::import_("restride._dask")
          .attr("call")(fused.function, args, kwargs.is_valid() ? kwargs : nb::dict());
    }
    return checked(PyObject_Call(fused.function.ptr(), args.ptr(), kwargs.ptr()));
  }

  nb::object stand_in(nb::handle argument) {
    if (const Lazy* lazy = Lazy::from(argument)) {
      if (!lazy->can_record()) {
        const nb::object array = unwrap_lazy(argument, Access::expose, "fuse");
        const nb::object again = stand_in(array);
        return again.is_valid() ? again : array;
      }
      outer_arguments_.push_back(nb::borrow(lazy->object()));
      return {};
    }
    std::optional<Array> array = import_if_recordable(argument);
    static PyObject* const dask_graph = PyUnicode_InternFromString("__dask_graph__");
    if (!array && type_has(argument, dask_graph)) has_dask_argument_ = true;
    return array ? Lazy::for_argument(argument, *std::move(array), recording_) : nb::object();
  }

  /// Gives what takes the place of `result`: a hole if it is to be evaluated.
  nb::object collect(nb::handle result) {
    Lazy* lazy = Lazy::from(result);
    if (!lazy) return collect_array(result);
    if (lazy->is_proxy()) return collect_array(lazy->unwrap(Access::read, "fuse"));
    if (out_) {
      lazy->recording().require_data("a fused function with out=");
    } else if (&lazy->recording() != recording_.get()) {
      Operand operand = lazy->use();  // an enclosing call goes on with it
      if (!operand.strides.empty()) operand.strides = operand.result_desc().strides();
      return Lazy::of(lazy->derive_copy(std::move(operand))).disguised();
    } else if (nb::object array = lazy->release_array(); array.is_valid()) {
      return array;
    }
    return defer(Operand(lazy->operand()));
  }

  nb::object collect_array(nb::handle result) {
    if (out_ && (is_array(result) || Tensor::from(result) || PyArray_IsScalar(result.ptr(), Generic))) {
      return defer(import_memory(result, Access::read, "fuse", "the result").to_operand());
    }
    std::optional<Array> array = import_if_recordable(result);
    return !array || is_fresh(result, *array) ? nb::borrow(result) : defer(std::move(*array).to_operand());
  }

  /// Whether an array that the framework made can be returned as it is.
  bool is_fresh(nb::handle object, const Array& array) const {
    if (!array.view.desc.is_dense() && array.view.desc != Array(array).to_operand().result_desc())
      return false;
    if (PyArray_Check(object.ptr()) && !PyArray_ISWRITEABLE(as_ndarray(object))) return false;
    const auto is_shared = [span = array.span()](nb::handle argument) {
      return Lazy::of(argument).shares_memory(span);
    };
    return std::ranges::none_of(recording_->arguments(), is_shared) &&
           std::ranges::none_of(outer_arguments_, is_shared);
  }

  nb::object defer(Operand&& result) {
    results_.push_back(std::move(result));
    return nb::borrow(hole());
  }

  /// The traceback and the caller's containers may hold lazy values. The first error is the one to report.
  void abandon() noexcept {
    try {
      containers_.write_back();
    } catch (const std::exception&) {
      containers_ = {};
    }
    try {
      recording_->close();
    } catch (const std::exception&) {
      return;  // they stay pending, and keep their inputs alive
    }
  }

  std::shared_ptr<Recording> recording_ = std::make_shared<Recording>(Recording::Mode::fuse);
  CopiedContainers containers_;
  /// Lazy values of an enclosing call.
  std::vector<nb::object> outer_arguments_;
  nb::handle out_;
  bool has_dask_argument_ = false;
  std::vector<Operand> results_;
};

PyObject* call_fused(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  return guarded([&] {
    return FusedCall().run(unbox<Fused>(self),
                           {{args, static_cast<size_t>(PyVectorcall_NARGS(count))}, keywords});
  });
}

PyObject* bind_as_method(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

int traverse_fused(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(unbox<Fused>(self).function.ptr());
  Py_VISIT(unbox<Fused>(self).dict);
  return 0;
}

PyObject* reduce_fused(PyObject* self, PyObject* /*unused*/) {
  return guarded(
      [&] { return nb::module_::import_("restride._fuse").attr("reduce_fused")(nb::handle(self)); });
}

PyObject* describe_fused(PyObject* self) {
  return PyUnicode_FromFormat("<fused %R>", unbox<Fused>(self).function.ptr());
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
        return box<Fused>(fused_type, call_fused, std::move(function), has_own_out);
      },
      nb::arg("function"), nb::arg("has_own_out"));
}

}  // namespace restride::python
