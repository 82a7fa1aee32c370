// Keeping results in their framework's autograd graph. The backward pass is the library's `pull_back`.
#pragma once

#include <span>

#include "arrays/array.h"

namespace restride::python {

/// The sources of a value that reads all of `parts`, each once.
Sources merge_sources(std::span<const Sources> parts);

/// Makes each of `arrays` the output of a step that leads back to the sources of its result.
void attach_gradients(std::span<const Operand> results, std::span<const nb::object> arrays);

/// A `_core.Chain`, whose `pull_back` gives the gradients of `inputs` from those of `results`.
nb::object make_chain(std::span<const Operand> results, std::span<const Operand> inputs);

/// Whether autograd would record an operation on `object` now.
bool is_tracked(nb::handle object);

/// Raises "operation: name requires a gradient, which `obstacle`".
[[noreturn]] void refuse_gradient(std::string_view operation, std::string_view name,
                                  std::string_view obstacle);

void define_chain(nb::module_& module);

}  // namespace restride::python
