// C's types, descriptors and value handles, to and from the library's.
#pragma once

#include <string>
#include <vector>

#include "c/boundary.h"
#include "restride/value.h"

struct restride_value {
  restride::Value value;
  /// What `restride_value_desc` points to.
  std::string layout = value.layout().name();
};

namespace restride::c {

DType to_dtype(restride_dtype dtype);
restride_dtype from_dtype(DType dtype);
Layout to_layout(const char* name);
Ints to_shape(const int64_t* extents, int rank);
TensorDesc to_desc(const restride_desc& desc);

/// Only a tensor without elements may lack an address.
template <class Void>
BasicView<Void> to_view(Void* data, const restride_desc& desc, const char* name) {
  BasicView<Void> view(data, to_desc(desc));
  if (data == nullptr && view.desc.size() != 0)
    fail(name, "the address of ", view.desc.to_string(), " is NULL");
  return view;
}

template <class Void>
std::vector<BasicView<Void>> to_views(const restride_view* views, size_t count, const char* name) {
  std::vector<BasicView<Void>> converted;
  for (const restride_view& view : list_of(views, count, name))
    converted.push_back(to_view<Void>(view.data, view.desc, name));
  return converted;
}

std::vector<Value> to_values(restride_value* const* handles, size_t count, const char* name);

/// Gives a handle for each value, or none.
void give_all(const std::vector<Value>& values, restride_value** results);

}  // namespace restride::c
