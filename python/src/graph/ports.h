// From the records of `restride._ports` to the library's.
#pragma once

#include "arguments/argument.h"
#include "restride/graph_kernel.h"

namespace restride::python {

/// An attribute of a record, as an argument. It holds the reference that an `Argument` only borrows.
class Field {
 public:
  Field(nb::handle record, std::string_view operation, const char* name)
      : object_(nb::getattr(record, name)), argument_(object_, operation, name) {}

  const Argument& operator*() const { return argument_; }
  const Argument* operator->() const { return &argument_; }

 private:
  nb::object object_;
  Argument argument_;
};

/// None and "" are row-major.
Layout to_layout(const Argument& layout);
Port to_port(const Argument& port);
KernelOutput to_kernel_output(const Argument& output, DType dtype);
Scratch to_scratch(const Argument& scratch);
Tags to_tags(const Argument& tags);

}  // namespace restride::python
