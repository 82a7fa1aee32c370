#include "fusing/fused_call.h"

#include "arguments/nest.h"
#include "arrays/result.h"
#include "arrays/tensor.h"
#include "fusing/copied_containers.h"
#include "fusing/lazy.h"
#include "prefetch.h"

namespace restride::python {
namespace {

constinit Name dask_graph_method("__dask_graph__");

class FusedCall {
 public:
  FusedCall(FusedFunction& fused, uint64_t label)
      : fused_(fused), label_(label), recording_(fused.spares.take(label)) {}
  FusedCall(const FusedCall&) = delete;
  FusedCall& operator=(const FusedCall&) = delete;
  ~FusedCall() { fused_.spares.give_back(label_, std::move(recording_)); }

  nb::object run(const CallArguments& arguments) {
    nb::object skeleton;
    try {
      const nb::object returned = call(arguments);
      containers_.write_back();
      skeleton = map_nest(returned, [this](nb::handle leaf) { return collect(leaf); });
    } catch (...) {
      abandon();
      throw;
    }
    // Whatever is still pending has escaped. It must read the inputs before `out` can overwrite them.
    recording_->close();
    return evaluate_into(skeleton);
  }

 private:
  nb::object evaluate_into(nb::handle skeleton) {
    const CallKey key(serials_, out_);
    const bool can_repeat = key.is_complete() && !serials_.empty() && (!out_ || skeleton.is(hole()));
    Tape* tape = can_repeat ? recording_->tape() : nullptr;
    if (nb::object results = tape ? tape->repeat_ending(key, skeleton) : nb::object(); results.is_valid())
      return results;
    nb::object results = fill_holes(skeleton, evaluate(results_, match_outs(skeleton, out_, "fuse"), "fuse"));
    if (tape) tape->note_ending(key, results_);
    return results;
  }

  nb::object call(const CallArguments& arguments) {
    const LeafMap to_lazy = [this](nb::handle leaf) { return stand_in(leaf); };
    const CopyListener on_copy = [this](nb::handle original, nb::handle copy) {
      containers_.add(original, copy);
    };
    recording_->arguments().reserve(arguments.positional.size());
    const nb::object args = checked(PyTuple_New(std::ssize(arguments.positional)));
    for (size_t i = 0; i < arguments.positional.size(); ++i) {
      prefetch_ahead(arguments.positional, i);
      PyTuple_SET_ITEM(args.ptr(), i, map_nest(arguments.positional[i], to_lazy, on_copy).release().ptr());
    }
    nb::object kwargs;
    const auto pass_on = [&](nb::handle name, nb::handle value) {
      if (!kwargs.is_valid()) kwargs = nb::dict();
      kwargs[name] = map_nest(value, to_lazy, on_copy);
    };
    if (fused_.has_own_out) {
      arguments.for_each_keyword(pass_on);
    } else {
      out_ = arguments.set_out_aside(pass_on);
    }
    if (has_dask_argument_) {
      return nb::module_::import_("restride._dask")
          .attr("call")(fused_.function, args, kwargs.is_valid() ? kwargs : nb::dict());
    }
    return checked(PyObject_Call(fused_.function.ptr(), args.ptr(), kwargs.ptr()));
  }

  nb::object stand_in(nb::handle argument) {
    if (nb::object lazy = recording_->tape()->stand_in(argument, describer_, recording_); lazy.is_valid())
      return lazy;
    if (const Lazy* lazy = Lazy::from(argument)) {
      if (!lazy->can_record()) {
        const nb::object array = unwrap_lazy(argument, Access::expose, "fuse");
        const nb::object again = stand_in(array);
        return again.is_valid() ? again : array;
      }
      outer_values_.push_back(nb::borrow(lazy->object()));
      return {};
    }
    std::optional<Array> array = import_if_recordable(argument);
    if (!array && type_has(argument, dask_graph_method)) has_dask_argument_ = true;
    return array ? Lazy::for_argument(argument, *std::move(array), recording_) : nb::object();
  }

  /// Gives what takes the place of `result`: a hole if it is to be evaluated.
  nb::object collect(nb::handle result) {
    Lazy* lazy = Lazy::from(result);
    if (!lazy) return collect_array(result);
    if (lazy->is_proxy()) return collect_array(lazy->unwrap(Access::read, "fuse"));
    const bool is_own = &lazy->recording() == recording_.get();
    if (out_) {
      lazy->recording().require_data("a fused function with out=");
      if (!is_own) outer_values_.push_back(nb::borrow(lazy->object()));
    } else if (!is_own) {
      return pass_outwards(*lazy);
    } else if (nb::object array = lazy->release_array(); array.is_valid()) {
      return array;
    }
    return defer(Operand(lazy->operand()), is_own ? lazy->serial() : Lazy::kNoSerial);
  }

  /// A result that an enclosing call goes on with.
  static nb::object pass_outwards(Lazy& lazy) {
    Operand operand = lazy.use();
    if (!operand.strides.empty()) operand.strides = operand.result_desc().strides();
    const nb::object copy = lazy.derive(std::move(operand));
    // The copy follows from the value alone, and a copy of it is the same. The tape's own numbers are
    // positive.
    Lazy::of(copy).set_serial(-std::abs(lazy.serial()));
    return Lazy::of(copy).disguised();
  }

  nb::object collect_array(nb::handle result) {
    if (out_ && (is_array(result) || Tensor::from(result) || PyArray_IsScalar(result.ptr(), Generic))) {
      return defer(import_memory(result, Access::read, "fuse", "the result").to_operand());
    }
    std::optional<Array> array = import_if_recordable(result);
    return !array || is_fresh(result, *array) ? nb::borrow(result) : defer(std::move(*array).to_operand());
  }

  /// Whether an array that the framework made can be returned as it is.
  bool is_fresh(nb::handle object, const Array& array) const {
    if (!array.view.desc.is_dense() && array.view.desc != Array(array).to_operand().result_desc())
      return false;
    if (PyArray_Check(object.ptr()) && !PyArray_ISWRITEABLE(as_ndarray(object))) return false;
    const auto is_shared = [span = array.span()](nb::handle argument) {
      return Lazy::of(argument).shares_memory(span);
    };
    return std::ranges::none_of(recording_->arguments(), is_shared) &&
           std::ranges::none_of(outer_values_, is_shared);
  }

  nb::object defer(Operand&& result, int64_t serial = Lazy::kNoSerial) {
    serials_.push_back(serial);
    results_.push_back(std::move(result));
    return nb::borrow(hole());
  }

  /// The traceback and the caller's containers may hold lazy values. The first error is the one to report.
  void abandon() noexcept {
    try {
      containers_.write_back();
    } catch (const std::exception&) {
      containers_ = {};
    }
    try {
      recording_->close();
    } catch (const std::exception&) {
      return;  // they stay pending, and keep their inputs alive
    }
  }

  FusedFunction& fused_;
  uint64_t label_;
  std::shared_ptr<Recording> recording_;
  QuickDescriber describer_;
  CopiedContainers containers_;
  /// Lazy values of an enclosing call.
  std::vector<nb::object> outer_values_;
  nb::handle out_;
  bool has_dask_argument_ = false;
  std::vector<Operand> results_;
  Dims serials_;
};

}  // namespace

nb::object FusedFunction::call(const CallArguments& arguments) {
  return FusedCall(*this, SpareRecordings::label_of(arguments)).run(arguments);
}

}  // namespace restride::python
