#include "fusing/numpy_routes.h"

#include <unordered_map>

#include "errors.h"
#include "fusing/lazy.h"
#include "operations/perform.h"

namespace restride::python {
namespace {

std::unordered_map<PyObject*, const Operation*> operation_of_function;
nb::handle getitem_function;

nb::object fallback(const char* name) { return nb::module_::import_("restride._fallback").attr(name); }

/// Records what `function` would do, or returns null to leave the call to the framework. That goes for errors
/// too: the framework either copes or raises just what it would without `fuse`.
nb::object record(const Lazy& self, const Operation& operation, nb::handle function,
                  const CallArguments& arguments) {
  if (!self.can_record()) return {};
  const bool is_plan = self.recording().is_plan();
  try {
    return record_for_numpy(operation, function, arguments);
  } catch (const Error&) {
    if (is_plan) throw;
  } catch (const nb::python_error& error) {
    if (is_plan || !error.matches(PyExc_Exception)) throw;
  }
  return {};
}

/// How a method's positional arguments map to those of the function.
enum class Packing { none, into_tuple };

nb::object call_method(const Operation& operation, nb::handle unbound, Packing packing, PyObject* self,
                       const CallArguments& given) {
  const size_t count = given.positional.size();
  const size_t keyword_count = given.keywords ? items_of(given.keywords).size() : 0;
  SmallVector<PyObject*, 8> all{self};
  nb::object packed;
  if (packing == Packing::into_tuple && count > 1) {
    packed = tuple_of(given.positional);
    all.push_back(packed.ptr());
  } else {
    all.append(given.positional);
  }
  all.append({given.positional.data() + count, keyword_count});
  const CallArguments arguments{{all.data(), all.size() - keyword_count}, given.keywords};
  if (nb::object result = record(Lazy::of(self), operation, unbound, arguments); result.is_valid())
    return result;
  return fallback("call_method")(nb::handle(self), nb::str(std::string(operation.signature.name()).c_str()),
                                 tuple_of(given.positional), given.keyword_dict());
}

/// NumPy's own method or attribute for an operation, as a function. Set when the types are defined.
template <const Operation& kOperation>
nb::handle unbound_method;
template <const Operation& kOperation>
nb::handle attribute_getter;

template <const Operation& kOperation, Packing kPacking = Packing::none>
PyMethodDef method(const char* name) {
  unbound_method<kOperation> = nb::getattr(reinterpret_cast<PyObject*>(&PyArray_Type), name).release();
  const auto function = +[](PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    return guarded([&] {
      return call_method(kOperation, unbound_method<kOperation>, kPacking, self,
                         {{args, static_cast<size_t>(count)}, keywords});
    });
  };
  return {name, as_method(function), METH_FASTCALL | METH_KEYWORDS, nullptr};
}

template <const Operation& kOperation>
PyGetSetDef view_attribute(const char* name) {
  attribute_getter<kOperation> = imported("operator", "attrgetter")(name).release();
  const getter get = [](PyObject* self, void* /*closure*/) {
    return guarded([&] {
      const nb::handle unbound = attribute_getter<kOperation>;
      nb::object result = record(Lazy::of(self), kOperation, unbound, {{&self, 1}, {}});
      return result.is_valid() ? result
                               : unbound(Lazy::of(self).unwrap(Access::expose, kOperation.signature.name()));
    });
  };
  return {name, get, nullptr, nullptr, nullptr};
}

}  // namespace

PyObject* array_function(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  return guarded([&] {
    if (count != 4 || !PyTuple_Check(args[2]) || !PyDict_Check(args[3])) {
      fail(ErrorKind::type, "__array_function__", {"takes a function, types, a tuple and a dict"});
    }
    const nb::handle function = args[0], positional = args[2], keywords = args[3];
    if (const auto found = operation_of_function.find(function.ptr()); found != operation_of_function.end()) {
      nb::object result = record(Lazy::of(self), *found->second, function, {items_of(positional), keywords});
      if (result.is_valid())
        return found->second == &kUnstack ? checked(PyList_AsTuple(result.ptr())) : result;
    }
    return fallback("call_function")(function, positional, keywords);
  });
}

PyObject* get_item(PyObject* self, PyObject* key) {
  return guarded([&] {
    PyObject* const arguments[] = {self, key};
    nb::object result = record(Lazy::of(self), kIndex, getitem_function, {arguments, {}});
    return result.is_valid() ? result : fallback("get_item")(nb::handle(self), nb::handle(key));
  });
}

PyMethodDef* ndarray_methods() {
  static PyMethodDef methods[] = {method<kReshape, Packing::into_tuple>("reshape"),
                                  method<kTranspose, Packing::into_tuple>("transpose"),
                                  method<kSwapAxes>("swapaxes"),
                                  method<kSqueeze>("squeeze"),
                                  method<kRavel>("ravel"),
                                  method<kFlatten>("flatten"),
                                  method<kCopyMethod>("copy"),
                                  method<kAsType>("astype"),
                                  method<kRepeat>("repeat"),
                                  method<kTake>("take"),
                                  {}};
  return methods;
}

PyGetSetDef transposed_attribute() { return view_attribute<kTranspose>("T"); }
PyGetSetDef matrix_transposed_attribute() { return view_attribute<kMatrixTranspose>("mT"); }

void register_numpy_functions() {
  const auto add = [](const char* module_name, std::initializer_list<const Operation*> operations) {
    const nb::module_ module = nb::module_::import_(module_name);
    for (const Operation* operation : operations) {
      const std::string name(operation->signature.name());
      if (!nb::hasattr(module, name.c_str())) continue;  // a few are newer than NumPy 2.0
      operation_of_function.emplace(imported(module_name, name.c_str()).ptr(), operation);
    }
  };
  add("numpy", {&kCopy,      &kAsType,          &kPad,         &kConcatenate, &kStack,  &kHStack,  &kVStack,
                &kDStack,    &kSplit,           &kArraySplit,  &kHSplit,      &kVSplit, &kDSplit,  &kUnstack,
                &kTranspose, &kMatrixTranspose, &kSwapAxes,    &kMoveAxis,    &kRot90,  &kReshape, &kRavel,
                &kSqueeze,   &kExpandDims,      &kBroadcastTo, &kTile,        &kRepeat, &kRoll,    &kFlip,
                &kFlipLr,    &kFlipUd,          &kTake});
  add("numpy.fft", {&kFftShift, &kIfftShift});
  add("numpy.lib.stride_tricks", {&kSlidingWindowView});
  getitem_function = imported("operator", "getitem");
}

}  // namespace restride::python
