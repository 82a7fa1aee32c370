// What a framework's own dialect, written in Python, needs beyond the operations. It calls those on bare lazy
// values, and then says here how the framework would have stored the result.
#include "arrays/gradients.h"
#include "fusing/lazy.h"
#include "repeats/taped_step.h"

namespace restride::python {
namespace {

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

nb::object record_move(nb::handle function, nb::handle move, const nb::tuple& args, const nb::dict& kwargs) {
  const CallArguments arguments{items_of(args), kwargs};
  return replay_or_record(CallKey(function, arguments), function, arguments,
                          [&] { return move(function, *args, **kwargs); });
}

std::vector<Operand> operands_of(nb::handle lazies) {
  std::vector<Operand> operands;
  for (const nb::handle lazy : lazies) operands.push_back(Lazy::checked_from(lazy).operand());
  return operands;
}

}  // namespace

void define_framework_support(nb::module_& module) {
  using nb::literals::operator""_a;
  module.def("record_move", record_move,
             "What `move(function, *args, **kwargs)` records, from the tape if that has it.");
  module.def("geometry", [](nb::handle lazy) { return Lazy::checked_from(lazy).geometry(); }, "lazy"_a);
  module.def("view_of", view_of, "base"_a, "elements"_a, "function"_a, "argument"_a,
             "A lazy value with these elements that becomes `function(base, argument)` if it must be real.");
  module.def("present", present, "lazy"_a, "strides"_a = nb::none(), "keep_channels_last"_a = false,
             "Gives a new lazy value the framework's strides, and returns what the fused function sees.");
  module.def("can_record", [](nb::handle lazy) { return Lazy::checked_from(lazy).can_record(); }, "lazy"_a);
  module.def("is_bypassed", [](nb::handle lazy) { return Lazy::checked_from(lazy).is_bypassed(); }, "lazy"_a);
  module.def(
      "chain_between",
      [](nb::handle arguments, nb::handle results) {
        return make_chain(operands_of(results), operands_of(arguments));
      },
      "arguments"_a, "results"_a);
}

}  // namespace restride::python
