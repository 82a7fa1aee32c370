// The extension's part of `restride.Graph`, whose Python classes check names and keep the kernels' functions.
#pragma once

#include "arguments/argument.h"

namespace restride::python {

template <class Items, class Convert>
nb::list list_of(const Items& items, Convert convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

inline double to_double(const Argument& number) {
  double value = 0;
  if (!nb::try_cast(number.object(), value)) number.reject(ErrorKind::type, "a number");
  return value;
}

void define_graph_builder(nb::module_& module);
void define_planned_graph(nb::module_& module);
void define_graph_runner(nb::module_& module);
void define_pack(nb::module_& module);

inline void define_graphs(nb::module_& module) {
  define_planned_graph(module);
  define_graph_builder(module);
  define_graph_runner(module);
  define_pack(module);
}

}  // namespace restride::python
