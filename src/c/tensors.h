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

template <class AnyView>
std::vector<AnyView> to_views(const restride_view* views, size_t count, const char* name) {
  std::vector<AnyView> converted;
  for (const restride_view& view : list_of(views, count, name))
    converted.emplace_back(view.data, to_desc(view.desc));
  return converted;
}

std::vector<Value> to_values(restride_value* const* handles, size_t count, const char* name);

/// Gives a handle for each value, or none.
void give_all(const std::vector<Value>& values, restride_value** results);

}  // namespace restride::c
