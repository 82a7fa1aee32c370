// What a framework's own dialect, written in Python, needs beyond the operations. It calls those on bare lazy
// values, and then says here how the framework would have stored the result.
#include "arrays/gradients.h"
#include "arrays/tensor.h"
#include "fusing/lazy.h"

namespace restride::python {
namespace {

nb::tuple geometry(nb::handle object) {
  const Operand& operand = Lazy::checked_from(object).operand();
  Dims strides = operand.geometry().strides;
  for (int64_t& stride : strides) stride /= operand.type.dtype().size();
  return nb::make_tuple(to_python(operand.value.shape()), to_python(strides), operand.type.name().c_str());
}

nb::object view_of(nb::handle base, nb::handle elements, nb::object function, nb::handle argument) {
  auto recipe = std::make_shared<ViewRecipe>();
  recipe->function = std::move(function);
  recipe->args = nb::make_tuple(base, argument);
  Operand operand = Lazy::checked_from(elements).operand();
  return Lazy::checked_from(base).derive(std::move(operand), recipe);
}

nb::object present(nb::handle object, nb::handle element_strides, bool keep_channels_last) {
  Lazy& lazy = Lazy::checked_from(object);
  if (!element_strides.is_none()) {
    Dims strides;
    for (const nb::handle stride : element_strides)
      strides.push_back(nb::cast<int64_t>(stride) * lazy.operand().type.dtype().size());
    if (std::ssize(strides) != lazy.operand().value.rank())
      throw nb::value_error("expected a stride per axis");
    lazy.set_strides(std::move(strides), keep_channels_last);
  }
  return lazy.disguised();
}

std::vector<Operand> operands_of(nb::handle lazies) {
  std::vector<Operand> operands;
  for (const nb::handle lazy : lazies) operands.push_back(Lazy::checked_from(lazy).operand());
  return operands;
}

}  // namespace

void define_framework_support(nb::module_& module) {
  using nb::literals::operator""_a;
  module.def("geometry", geometry, "lazy"_a, "The shape, the strides in elements, and the name of the type.");
  module.def(
      "device_of", [](nb::handle lazy) { return Lazy::checked_from(lazy).operand().device.index(); },
      "lazy"_a, "The number of its GPU, or -1 on the CPU.");
  module.def("view_of", view_of, "base"_a, "elements"_a, "function"_a, "argument"_a,
             "A lazy value with these elements that becomes `function(base, argument)` if it must be real.");
  module.def("present", present, "lazy"_a, "strides"_a = nb::none(), "keep_channels_last"_a = false,
             "Gives a new lazy value the framework's strides, and returns what the fused function sees.");
  module.def(
      "can_record", [](nb::handle lazy) { return Lazy::checked_from(lazy).can_record(); }, "lazy"_a);
  module.def(
      "is_bypassed", [](nb::handle lazy) { return Lazy::checked_from(lazy).is_bypassed(); }, "lazy"_a);
  module.def(
      "chain_between",
      [](nb::handle arguments, nb::handle results) {
        return make_chain(operands_of(results), operands_of(arguments));
      },
      "arguments"_a, "results"_a);
}

}  // namespace restride::python
