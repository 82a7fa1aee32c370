#include "arrays/kind.h"

#include <memory>
#include <unordered_map>

namespace restride::python {
namespace {

constinit Name dlpack_method("__dlpack__");

auto& kinds = *new std::unordered_map<PyObject*, std::unique_ptr<Kind>>;
const Kind* kind_of_ndarray = nullptr;
PyObject* last_type = nullptr;
const Kind* last_kind = nullptr;

nb::handle kept_unless_none(nb::object object) { return object.is_none() ? nb::handle() : object.release(); }

std::unique_ptr<Kind> describe_type(nb::handle type) {
  const nb::object framework = nb::module_::import_("restride._frameworks").attr("framework_of")(type);
  if (framework.is_none()) return nullptr;
  auto kind = std::make_unique<Kind>();
  if (!PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(type.ptr()), &PyArray_Type)) {
    kind->framework = kept_unless_none(framework);
    kind->overrides_numpy = nb::hasattr(type, "__array_function__");
  }
  if (const nb::object result_type = framework.attr("result_type"); !result_type.is(type)) {
    kind->of_results = kind_of_type(result_type);
  }
  kind->lazy_type = reinterpret_cast<PyTypeObject*>(kept_unless_none(framework.attr("lazy_type")).ptr());
  kind->disguise = kept_unless_none(framework.attr("disguise"));
  kind->vacate_disguise = kept_unless_none(framework.attr("vacate_disguise"));
  kind->is_mutable = nb::cast<bool>(framework.attr("is_mutable"));
  kind->has_channels_last = nb::cast<bool>(framework.attr("has_channels_last"));
  kind->autograd = kept_unless_none(framework.attr("autograd"));
  if (kind->autograd) kind->is_grad_enabled = kept_unless_none(kind->autograd.attr("is_enabled"));
  kind->exchange = Exchange::open(framework.attr("exchange"));
  kind->gpu = kept_unless_none(framework.attr("gpu"));
  if (!kind->gpu) return kind;
  kind->allocate_on_gpu = kept_unless_none(kind->gpu.attr("allocate"));
  kind->current_stream = kept_unless_none(kind->gpu.attr("current_stream"));
  kind->hold_until_done = kept_unless_none(kind->gpu.attr("hold_until_done"));
  kind->hand_over = kept_unless_none(kind->gpu.attr("hand_over"));
  return kind;
}

}  // namespace

const Kind* kind_of_type(nb::handle type) {
  if (const auto found = kinds.find(type.ptr()); found != kinds.end()) return found->second.get();
  std::unique_ptr<Kind> kind = describe_type(type);
  // The key must never become the address of another type.
  return kinds.try_emplace(type.inc_ref().ptr(), std::move(kind)).first->second.get();
}

const Kind* numpy_kind() {
  if (!kind_of_ndarray) kind_of_ndarray = kind_of_type(reinterpret_cast<PyObject*>(&PyArray_Type));
  return kind_of_ndarray;
}

const Kind* kind_of(nb::handle object) {
  if (PyArray_CheckExact(object.ptr())) return numpy_kind();
  if (object.type().is(last_type)) return last_kind;
  if (const auto found = kinds.find(object.type().ptr()); found != kinds.end()) {
    last_type = found->first;
    return last_kind = found->second.get();
  }
  return is_array(object) ? kind_of_type(object.type()) : nullptr;
}

bool is_array(nb::handle object) {
  if (PyLong_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr())) return false;
  return type_has(object, dlpack_method) && !PyArray_IsScalar(object.ptr(), Generic);
}

}  // namespace restride::python
