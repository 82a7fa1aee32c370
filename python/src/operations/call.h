#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "arguments/argument.h"
#include "arrays/array.h"
#include "operations/result_order.h"
#include "restride/ops.h"

namespace restride::python {

class Lazy;
struct ViewRecipe;

/// One call of an operation: its arguments, and what its results inherit from its inputs.
class Call {
 public:
  Call(const Operation& operation, Dialect dialect, const CallArguments& arguments)
      : operation_(operation),
        dialect_(dialect),
        given_(arguments),
        bound_(operation.signature.bind(arguments)),
        aliasing_(operation.aliasing),
        order_(dialect) {}

  // For the operation

  std::string_view name() const { return operation_.signature.name(); }
  bool is_numpy() const { return dialect_ == Dialect::numpy; }

  /// The first `N` arguments, in the order of the signature.
  template <size_t N>
  std::array<Argument, N> arguments() const {
    return [this]<size_t... I>(std::index_sequence<I...>) {
      return std::array{Argument(bound_[I], name(), operation_.signature.parameter(I))...};
    }(std::make_index_sequence<N>());
  }

  /// Calls `visit(const Argument&)` for each keyword that is no parameter.
  template <class Visit>
  void for_each_free_keyword(Visit visit) const {
    given_.for_each_keyword([&](nb::handle keyword, nb::handle value) {
      if (!operation_.signature.has_parameter(text_of(keyword)))
        visit(Argument(value, name(), text_of(keyword)));
    });
  }

  Value input(const Argument& array);
  /// The arrays of a sequence. They must have one type but for byte order, unless `type` says to which
  /// they are cast.
  std::vector<Value> inputs(const Argument& arrays, const std::optional<ElementType>& type = {});
  /// Starts a result that reads no array.
  void without_input(const Array& like);

  /// The type of the results: at first that of the inputs.
  const ElementType& type() const { return *type_; }
  const Kind* kind() const { return kind_; }
  /// Casts `value`, which has `type()`, and with it the results.
  Value cast(const Value& value, const ElementType& type);
  void set_aliasing(Aliasing aliasing) { aliasing_ = aliasing; }
  ResultOrder& order() { return order_; }

  /// Whether the call is part of a plan, where nothing can be left to NumPy.
  bool is_planned() const;

  /// Whether it may do without a plan: the call is eager, on the CPU and not known to repeat, and autograd
  /// does not follow it.
  bool can_run_unplanned() const {
    return !is_numpy() && !first_lazy_ && !imports_ && !sources_ && !device_.is_cuda();
  }
  /// The array for a result of that shape, which `write` fills without the GIL. `input` gives its type, and
  /// its layout if the rank is the same.
  nb::object run_unplanned(const Value& input, Ints shape,
                           const std::function<void(const View&)>& write) const;

  // For the front ends

  /// The objects that the operation took as arrays, and their values. Listed when a call has come before.
  struct Imports {
    std::vector<PyObject*> objects;
    std::vector<Value> values;
  };
  void list_imports_in(Imports& imports) { imports_ = &imports; }

  Results apply() { return operation_.apply(*this); }
  /// Null unless an input was lazy, so that the results are too.
  const Lazy* first_lazy() const { return first_lazy_; }
  bool makes_views() const { return is_numpy() && aliasing_ != Aliasing::copy; }
  /// The lazy values or arrays for `results`. If `makes_views()`, `recipe` says how NumPy would make them.
  nb::object deliver(Results&& results, const std::shared_ptr<ViewRecipe>& recipe = {});
  std::vector<Operand> operands_for(Results results) const;

 private:
  nb::handle out() const;
  void look_for_lazy(nb::handle object);
  Operand import(nb::handle object, std::string_view name) const;
  ElementType joined_type(const ElementType& type) const;
  Operand import_converted(nb::handle object, const ElementType& own_type);
  Value take_value(Operand& operand);
  Operand result(Value&& value) const;

  const Operation& operation_;
  Dialect dialect_;
  CallArguments given_;
  Signature::Bound bound_;
  Aliasing aliasing_;
  Imports* imports_ = nullptr;

  /// An input from the recording that the results will belong to, and a reference to it.
  Lazy* first_lazy_ = nullptr;
  nb::object first_lazy_object_;
  /// Whether that came without its disguise, from the framework's dialect, which disguises the results.
  bool is_bare_ = false;
  std::optional<ElementType> type_;
  const Kind* kind_ = nullptr;
  Device device_;
  nb::object owner_;
  Sources sources_;
  ResultOrder order_;
};

inline Value flattened(const Value& x) { return reshape(x, {-1}); }

/// For a bad axis this is 0, and the operation that gets the axis next reports it.
inline int64_t extent_or_zero(const Value& x, int64_t axis) {
  if (axis < -x.rank() || axis >= x.rank()) return 0;
  return x.shape()[axis < 0 ? axis + x.rank() : axis];
}

}  // namespace restride::python
