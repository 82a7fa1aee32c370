// Nests: lists, tuples and dicts, named tuples and other subclasses included, to any depth.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "python_api.h"

namespace restride::python {

inline bool is_container(nb::handle object) { return is_list_or_tuple(object) || PyDict_Check(object.ptr()); }

/// A dict whose storage has the order of iteration, which that of an `OrderedDict` need not.
inline nb::dict in_order(nb::handle dict) {
  return PyDict_CheckExact(dict.ptr()) ? nb::borrow<nb::dict>(dict)
                                       : nb::borrow<nb::dict>(checked(PyDict_Copy(dict.ptr())));
}

/// Gives what takes the place of a leaf, or null to keep it.
using LeafMap = std::function<nb::object(nb::handle leaf)>;
/// Hears of each list or dict that was copied.
using CopyListener = std::function<void(nb::handle original, nb::handle copy)>;

/// Replaces leaves, in order. Only the containers in which something changes are copied.
nb::object map_nest(nb::handle nest, const LeafMap& map, const CopyListener& on_copy = {});

/// A copy of `nest` in plain tuples and dicts that shares only its leaves.
nb::object copy_containers(nb::handle nest);

/// Marks the place of an array in a skeleton: a nest whose arrays have been taken out.
inline nb::handle hole() {
  static constinit PyObject* marker = nullptr;
  if (!marker) marker = checked(PyObject_New(PyObject, &PyBaseObject_Type)).release().ptr();
  return marker;
}

nb::object list_of_holes(size_t count);

/// Puts `arrays` into the holes of `skeleton`.
nb::object fill_holes(nb::handle skeleton, std::span<const nb::object> arrays);

/// Calls `visit` with each leaf of `skeleton` and the part of `nest` that is in its place. Lists and tuples
/// match each other. Where the containers differ, `visit` gets those.
void zip_nests(nb::handle skeleton, nb::handle nest,
               const std::function<void(nb::handle expected, nb::handle given)>& visit);

/// The entries of `out` for the holes of the results' `skeleton`. Nothing if `out` is null or None.
std::vector<nb::object> match_outs(nb::handle skeleton, nb::handle out, std::string_view operation);

/// For messages: "an array", "a sequence of 2", "a dict with keys ['a']", or the value of a leaf.
std::string describe_nest(nb::handle nest);

}  // namespace restride::python
