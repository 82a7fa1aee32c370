#include "arguments/signature.h"

#include <algorithm>

#include "errors.h"

namespace restride::python {

nb::dict CallArguments::keyword_dict() const {
  nb::dict dict;
  for_each_keyword([&](nb::handle name, nb::handle value) { dict[name] = value; });
  return dict;
}

size_t Signature::index_of(std::string_view name) const {
  return std::find(parameters_.begin(), parameters_.begin() + count_, name) - parameters_.begin();
}

Signature::Bound Signature::bind(const CallArguments& arguments) const {
  if (arguments.positional.size() > positional_) {
    fail(ErrorKind::type, name_,
         {"takes at most ", std::to_string(positional_), " positional arguments, but got ",
          std::to_string(arguments.positional.size())});
  }
  Bound bound{};
  for (size_t i = 0; i < arguments.positional.size(); ++i) bound[i] = arguments.positional[i];
  arguments.for_each_keyword([&](PyObject* keyword, PyObject* value) {
    const std::string_view name = text_of(keyword);
    const size_t index = index_of(name);
    if (index == count_ && has_free_keywords_) return;
    if (index == count_) fail(ErrorKind::type, name_, {"the keyword '", name, "' is not supported"});
    if (bound[index]) fail(ErrorKind::type, name_, {"got two values for ", name});
    bound[index] = value;
  });
  for (size_t i = 0; i < required_; ++i) {
    if (!bound[i]) fail(ErrorKind::type, name_, {"the argument ", parameters_[i], " is missing"});
  }
  return bound;
}

}  // namespace restride::python
