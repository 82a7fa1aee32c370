#include "arguments/nest.h"

#include "arrays/kind.h"
#include "errors.h"
#include "prefetch.h"

namespace restride::python {
namespace {

/// Turns a list that contains itself into a RecursionError.
class DepthGuard {
 public:
  DepthGuard() {
    if (Py_EnterRecursiveCall(" while looking for arrays")) throw nb::python_error();
  }
  DepthGuard(const DepthGuard&) = delete;
  DepthGuard& operator=(const DepthGuard&) = delete;
  ~DepthGuard() { Py_LeaveRecursiveCall(); }
};

nb::object shallow_copy(nb::handle container) { return nb::module_::import_("copy").attr("copy")(container); }

/// A tuple of the subclass of `model`, whose constructor may take anything.
nb::object tuple_like(nb::handle model, nb::handle items) {
  if (nb::hasattr(model, "n_sequence_fields")) return model.type()(items);  // a named tuple made in C
  nb::object tuple = checked(PyTuple_Type.tp_new(Py_TYPE(model.ptr()), nb::make_tuple(items).ptr(), nullptr));
  if (nb::hasattr(model, "__dict__")) tuple.attr("__dict__").attr("update")(model.attr("__dict__"));
  return tuple;
}

nb::object map_dict(nb::handle dict, const LeafMap& map, const CopyListener& on_copy) {
  nb::object copy;
  PyObject *borrowed_key = nullptr, *borrowed_value = nullptr;
  const nb::dict items = in_order(dict);
  for (Py_ssize_t position = 0; PyDict_Next(items.ptr(), &position, &borrowed_key, &borrowed_value);) {
    const nb::object key = nb::borrow(borrowed_key), value = nb::borrow(borrowed_value);
    const nb::object mapped = map_nest(value, map, on_copy);
    if (mapped.is(value)) continue;
    if (!copy.is_valid())
      copy = PyDict_CheckExact(dict.ptr()) ? checked(PyDict_Copy(dict.ptr())) : shallow_copy(dict);
    copy[key] = mapped;
  }
  return copy;
}

nb::object map_sequence(nb::handle sequence, const LeafMap& map, const CopyListener& on_copy) {
  const bool is_list = PyList_Check(sequence.ptr());
  nb::object copy;
  for (Py_ssize_t i = 0; i < Py_SIZE(copy.is_valid() ? copy.ptr() : sequence.ptr()); ++i) {
    const std::span<PyObject* const> items = items_of(copy.is_valid() ? copy : sequence);
    prefetch_ahead(items, i);
    const nb::object item = nb::borrow(items[i]);
    const nb::object mapped = map_nest(item, map, on_copy);
    if (mapped.is(item)) continue;
    if (!copy.is_valid()) {
      copy = is_list ? checked(PyList_GetSlice(sequence.ptr(), 0, PY_SSIZE_T_MAX))
                     : tuple_of(items_of(sequence));
    }
    if ((is_list ? PyList_SetItem : PyTuple_SetItem)(copy.ptr(), i, mapped.inc_ref().ptr()) < 0) {
      throw nb::python_error();
    }
  }
  if (!copy.is_valid() || copy.type().is(sequence.type())) return copy;
  if (!is_list) return tuple_like(sequence, copy);
  nb::object subclass = shallow_copy(sequence);
  subclass[nb::slice(nb::none(), nb::none(), nb::none())] = copy;
  return subclass;
}

bool have_same_keys(nb::handle a, nb::handle b) { return a.attr("keys")().equal(b.attr("keys")()); }

}  // namespace

nb::object map_nest(nb::handle nest, const LeafMap& map, const CopyListener& on_copy) {
  nb::object mapped;
  if (is_container(nest)) {
    const DepthGuard guard;
    mapped = PyDict_Check(nest.ptr()) ? map_dict(nest, map, on_copy) : map_sequence(nest, map, on_copy);
    if (on_copy && mapped.is_valid() && !PyTuple_Check(nest.ptr())) on_copy(nest, mapped);
  } else {
    mapped = map(nest);
  }
  return mapped.is_valid() ? std::move(mapped) : nb::borrow(nest);
}

nb::object copy_containers(nb::handle nest) {
  if (!is_container(nest)) return nb::borrow(nest);
  if (is_list_or_tuple(nest)) {
    nb::list items;
    for (const nb::object tuple = tuple_of(items_of(nest)); PyObject* item : items_of(tuple))
      items.append(copy_containers(item));
    return nb::tuple(items);
  }
  nb::dict dict;
  for (const auto& [key, value] : in_order(nest)) dict[key] = copy_containers(value);
  return dict;
}

nb::object list_of_holes(size_t count) {
  nb::object list = checked(PyList_New(static_cast<Py_ssize_t>(count)));
  for (size_t i = 0; i < count; ++i) PyList_SET_ITEM(list.ptr(), i, hole().inc_ref().ptr());
  return list;
}

nb::object fill_holes(nb::handle skeleton, std::span<const nb::object> arrays) {
  if (skeleton.is(hole())) return arrays.front();
  auto next = arrays.begin();
  return map_nest(skeleton, [&](nb::handle leaf) { return leaf.is(hole()) ? *next++ : nb::object(); });
}

void zip_nests(nb::handle skeleton, nb::handle nest,
               const std::function<void(nb::handle expected, nb::handle given)>& visit) {
  if (is_list_or_tuple(skeleton) && is_list_or_tuple(nest) &&
      Py_SIZE(skeleton.ptr()) == Py_SIZE(nest.ptr())) {
    const nb::object expected = tuple_of(items_of(skeleton)), given = tuple_of(items_of(nest));
    for (size_t i = 0; i < items_of(given).size(); ++i) {
      prefetch_ahead(items_of(given), i);
      zip_nests(items_of(expected)[i], items_of(given)[i], visit);
    }
  } else if (PyDict_Check(skeleton.ptr()) && PyDict_Check(nest.ptr()) && have_same_keys(skeleton, nest)) {
    for (const auto& [key, expected] : in_order(skeleton)) zip_nests(expected, nb::object(nest[key]), visit);
  } else {
    visit(skeleton, nest);
  }
}

std::vector<nb::object> match_outs(nb::handle skeleton, nb::handle out, std::string_view operation) {
  std::vector<nb::object> outs;
  if (!out || out.is_none()) return outs;
  zip_nests(skeleton, out, [&](nb::handle result, nb::handle given) {
    if (given.is_none()) {
      map_nest(result, [&](nb::handle leaf) {
        if (leaf.is(hole())) outs.emplace_back();
        return nb::object();
      });
    } else if (result.is(hole()) && !is_container(given)) {
      outs.push_back(nb::borrow(given));
    } else {
      fail(ErrorKind::value, operation,
           {"out has ", describe_nest(given), " where the result has ", describe_nest(result)});
    }
  });
  return outs;
}

std::string describe_nest(nb::handle nest) {
  if (nest.is(hole()) || is_array(nest)) return "an array";
  if (is_list_or_tuple(nest)) return "a sequence of " + std::to_string(Py_SIZE(nest.ptr()));
  return PyDict_Check(nest.ptr()) ? "a dict with keys " + describe(nb::list(nest)) : describe(nest);
}

}  // namespace restride::python
