#include "fusing/view_recipe.h"

#include "fusing/lazy.h"

namespace restride::python {

std::shared_ptr<ViewRecipe> ViewRecipe::of(nb::handle function, const CallArguments& arguments,
                                           nb::handle base) {
  const auto keep = [&](nb::handle argument) -> nb::object {
    if (argument.is(base)) return nb::borrow(argument);
    if (PyList_Check(argument.ptr())) return checked(PyList_AsTuple(argument.ptr()));
    const bool can_change = is_array(argument) && Lazy::from(argument) != &Lazy::of(base);
    return can_change ? argument.attr("tolist")() : nb::borrow(argument);
  };
  auto recipe = std::make_shared<ViewRecipe>();
  recipe->function = nb::borrow(function);
  recipe->args = checked(PyTuple_New(std::ssize(arguments.positional)));
  for (size_t i = 0; i < arguments.positional.size(); ++i)
    PyTuple_SET_ITEM(recipe->args.ptr(), i, keep(arguments.positional[i]).release().ptr());
  arguments.for_each_keyword([&](nb::handle name, nb::handle value) {
    if (!recipe->kwargs.is_valid()) recipe->kwargs = nb::dict();
    recipe->kwargs[name] = keep(value);
  });
  return recipe;
}

}  // namespace restride::python
