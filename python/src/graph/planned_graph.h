#pragma once

#include <vector>

#include "arrays/element_type.h"
#include "restride/schedule.h"

namespace restride::python {

/// What Python must know of a graph besides what the library does.
struct GraphTypes {
  std::vector<ElementType> inputs;
  std::vector<ElementType> outputs;
  /// For each kernel, the types of its inputs and then of its outputs.
  std::vector<std::vector<ElementType>> kernels;
};

struct PlannedGraph {
  Schedule schedule;
  GraphTypes types;
  /// Keeps the constants alive.
  nb::object owner;
};

/// The function of every kernel. It calls Python on behalf of the run that this thread is in.
void call_python_kernel(const KernelCall& call);

}  // namespace restride::python
