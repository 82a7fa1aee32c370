// A pickled plan is the library's stored plan, with what only Python knows: the nests of arguments and
// results, and each array's kind and NumPy type.
#include "arguments/nest.h"
#include "errors.h"
#include "fusing/callables.h"
#include "fusing/frozen_plan.h"
#include "portable/portable.h"
#include "restride/serialize.h"

namespace restride::python {
namespace {

// Unlike a hole, a class is still itself after pickling.
nb::object hole_by_name() { return nb::module_::import_("restride._core").attr("_Hole"); }

nb::object replace_leaves(nb::handle nest, nb::handle old, nb::handle with, size_t& count) {
  return map_nest(nest, [&](nb::handle leaf) {
    count += leaf.is(old) ? 1 : 0;
    return leaf.is(old) ? nb::borrow(with) : nb::object();
  });
}

nb::tuple save_array(const ElementType& type, const Kind* kind) {
  const nb::handle numpy = reinterpret_cast<PyObject*>(&PyArray_Type);
  return nb::make_tuple(kind->framework ? nb::object(kind->framework.attr("result_type")) : nb::borrow(numpy),
                        type.is_numpy_only() ? type.descr() : nb::object(nb::str(type.name().c_str())));
}

void require(bool condition) {
  if (!condition)
    fail(ErrorKind::value, "plan", {"the pickle's arguments and results do not match its operations"});
}

std::pair<ElementType, const Kind*> restore_array(nb::handle saved, DType stored) {
  const nb::object array_type = saved[0], name = saved[1];
  const Kind* kind = PyType_Check(array_type.ptr()) ? kind_of_type(array_type) : nullptr;
  std::optional<ElementType> type = PyArray_DescrCheck(name.ptr()) ? ElementType::from_numpy(name, "plan")
                                                                   : ElementType::from_name(text_of(name));
  require(kind != nullptr && type && type->dtype() == stored);
  // Calls recognise NumPy's own object for the type quickest.
  return {kind->framework ? *type : ElementType::from_numpy(type->descr(), "plan"), kind};
}

}  // namespace

nb::tuple FrozenPlan::save() const {
  if (plan().device().is_cuda())
    fail(ErrorKind::type, "plan", {"a plan for ", plan().device().name(), " cannot be pickled"});
  const std::string stored = serialize(plan());
  size_t holes = 0;
  const nb::object nests =
      replace_leaves(nb::make_tuple(args_, kwargs_, returned_), hole(), hole_by_name(), holes);
  nb::list inputs, results;
  for (const Input& input : inputs_) inputs.append(save_array(input.type, input.kind));
  for (const Operand& result : results_) results.append(save_array(result.type, result.kind));
  return nb::make_tuple(nb::bytes(stored.data(), stored.size()), nests[0], nests[1], nests[2], inputs,
                        results);
}

std::unique_ptr<FrozenPlan> FrozenPlan::restore(std::string_view stored, const nb::tuple& rest) {
  PlanSource source = deserialize_source(stored);
  require(rest.size() == 5 && PyTuple_Check(rest[0].ptr()) && PyDict_Check(rest[1].ptr()));

  auto frozen = std::make_unique<FrozenPlan>();
  size_t input_holes = 0, result_holes = 0;
  frozen->args_ = replace_leaves(rest[0], hole_by_name(), hole(), input_holes);
  frozen->kwargs_ = replace_leaves(rest[1], hole_by_name(), hole(), input_holes);
  frozen->returned_ = replace_leaves(rest[2], hole_by_name(), hole(), result_holes);
  require(input_holes == source.inputs.size() && result_holes == source.results.size());

  const Plan& plan = frozen->plans_.emplace_back(source.compile());
  // Calls allocate their results by these.
  for (const TensorDesc& desc : plan.outputs())
    require(desc.byte_range().begin == 0 && desc.byte_range().end == desc.byte_size());
  for (const TensorDesc& desc : plan.inputs()) {
    const auto [type, kind] = restore_array(rest[3][frozen->inputs_.size()], desc.dtype());
    frozen->inputs_.push_back({desc, type, kind});
  }
  for (const Value& value : source.results) {
    const auto [type, kind] = restore_array(rest[4][frozen->results_.size()], value.dtype());
    Operand result{value, type, kind, nb::none()};
    const TensorDesc& output = plan.outputs()[frozen->results_.size()];
    if (!output.is_dense()) {
      result.strides = output.strides();
      result.keeps_channels_last = true;
    }
    frozen->new_results_.add(result, output);
    frozen->results_.push_back(std::move(result));
  }
  frozen->placeholders_ = std::move(source.inputs);
  frozen->values_ = std::move(source.results);
  return frozen;
}

PyObject* reduce_plan(PyObject* self, PyObject* /*unused*/) {
  return guarded([&] {
    return nb::make_tuple(nb::module_::import_("restride._core").attr("_restore_plan"),
                          to_frozen_plan(self).save());
  });
}

void define_pickling(nb::module_& module) {
  // Stored pickles name these two, so they can never be renamed.
  const nb::handle type_type = reinterpret_cast<PyObject*>(&PyType_Type);
  nb::dict members;
  members["__module__"] = "restride._core";
  module.attr("_Hole") = type_type("_Hole", nb::tuple(), members);

  const PyCFunction restore = [](PyObject* /*module*/, PyObject* args) {
    return guarded([&] {
      const std::span<PyObject* const> items = items_of(args);
      require(!items.empty() && PyBytes_Check(items[0]));
      const std::string_view stored(PyBytes_AS_STRING(items[0]), PyBytes_GET_SIZE(items[0]));
      return to_python(FrozenPlan::restore(stored, nb::borrow<nb::tuple>(tuple_of(items.subspan(1)))));
    });
  };
  static PyMethodDef functions[] = {{"_restore_plan", restore, METH_VARARGS, nullptr}, {}};
  if (PyModule_AddFunctions(module.ptr(), functions) < 0) throw nb::python_error();
}

}  // namespace restride::python
