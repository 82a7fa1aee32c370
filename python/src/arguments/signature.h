#pragma once

#include <array>
#include <span>
#include <string_view>

#include "python_api.h"

namespace restride::python {

/// The arguments of a call, from either of Python's conventions.
struct CallArguments {
  std::span<PyObject* const> positional;
  /// Null; a dict; or a tuple of names, whose values follow the positional arguments.
  nb::handle keywords;

  static CallArguments of_vectorcall(PyObject* const* args, size_t count, PyObject* names) {
    return {{args, static_cast<size_t>(PyVectorcall_NARGS(count))}, names};
  }

  template <class Visit>
  void for_each_keyword(Visit visit) const {
    if (!keywords) return;
    if (PyTuple_Check(keywords.ptr())) {
      PyObject* const* value = positional.data() + positional.size();
      for (PyObject* name : items_of(keywords)) visit(name, *value++);
    } else {
      PyObject *name = nullptr, *value = nullptr;
      for (Py_ssize_t position = 0; PyDict_Next(keywords.ptr(), &position, &name, &value);)
        visit(name, value);
    }
  }
  /// Visits all keywords but `out`. Returns that, or null if it is absent or None.
  template <class Visit>
  nb::handle set_out_aside(Visit visit) const {
    nb::handle out;
    for_each_keyword([&](nb::handle name, nb::handle value) {
      if (text_of(name) != "out") return visit(name, value);
      if (!value.is_none()) out = value;
    });
    return out;
  }
  nb::dict keyword_dict() const;
};

/// The name and parameters of a function.
class Signature {
 public:
  static constexpr size_t kMaxParameters = 6;
  /// One argument for each parameter, or null where none was passed.
  using Bound = std::array<PyObject*, kMaxParameters>;

  /// Reads Python's notation, as in "flip(m, axis=None, *, out=None)". The text must outlive the object.
  constexpr Signature(const char* text) : text_(text), name_(text_.substr(0, text_.find('('))) {
    bool keyword_only = false;
    for (size_t begin = name_.size() + 1, end = 0; begin < text_.size(); begin = end + 2) {
      end = std::min(text_.find(", ", begin), text_.size() - 1);
      const std::string_view parameter = text_.substr(begin, end - begin);
      keyword_only |= parameter == "*";
      has_free_keywords_ |= parameter.starts_with("**");
      if (parameter.starts_with('*') || parameter == "/") continue;
      parameters_[count_] = parameter.substr(0, parameter.find('='));
      if (parameters_[count_] == "out") out_index_ = count_;
      required_ += parameters_[count_++] == parameter;
      positional_ += !keyword_only;
    }
  }

  std::string_view text() const { return text_; }
  std::string_view name() const { return name_; }
  std::string_view parameter(size_t index) const { return parameters_[index]; }
  bool has_parameter(std::string_view name) const { return index_of(name) < count_; }
  /// Null if there is no such parameter or argument.
  PyObject* out(const Bound& bound) const { return out_index_ < count_ ? bound[out_index_] : nullptr; }

  /// The place of `out` among the parameters, and of the one that takes the input or inputs.
  size_t out_index() const { return out_index_; }
  size_t input_index() const { return out_index_ == 0 ? 1 : 0; }

  Bound bind(const CallArguments& arguments) const;

 private:
  size_t index_of(std::string_view name) const;

  std::string_view text_;
  std::string_view name_;
  std::array<std::string_view, kMaxParameters> parameters_{};
  size_t count_ = 0;
  size_t required_ = 0;
  size_t positional_ = 0;
  size_t out_index_ = kMaxParameters;
  bool has_free_keywords_ = false;
};

}  // namespace restride::python
