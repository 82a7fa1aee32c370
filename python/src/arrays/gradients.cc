#include "arrays/gradients.h"

#include <map>
#include <unordered_set>

#include "arrays/result.h"
#include "errors.h"
#include "restride/gradient.h"

namespace restride::python {
namespace {

/// Has the framework do the sums. Whatever it imports stays differentiable, which gives second derivatives.
class FrameworkAdder : public Adder {
 public:
  explicit FrameworkAdder(const Kind* kind) : kind_(kind) {}

  Value import(nb::handle array) {
    Operand operand = import_memory(array, Access::read, "backward", "a gradient").to_operand();
    owners_.append(operand.owner);
    device_ = operand.device;
    sources_ = merge_sources(std::array{sources_, operand.sources});
    return std::move(operand.value);
  }

  Operand to_operand(const Value& value) const {
    return {value, ElementType::from_library(value.dtype()), kind_, owners_, {}, false, sources_, device_};
  }

  Value sum(const Value& x, int axis) override {
    return import(kind_->autograd.attr("sum")(evaluate(to_operand(x)), axis));
  }

  Value add(Ints shape, Span<Patch> patches) override {
    std::vector<Operand> operands;
    operands.reserve(patches.size());
    for (const Patch& patch : patches) operands.push_back(to_operand(patch.value));
    const std::vector<nb::object> arrays = evaluate(operands, {}, "backward");
    nb::list terms;
    for (size_t i = 0; i < arrays.size(); ++i)
      terms.append(nb::make_tuple(arrays[i], to_python(patches[i].offsets), to_python(patches[i].steps)));
    return import(kind_->autograd.attr("add")(to_python(shape), terms));
  }

 private:
  const Kind* kind_;
  Device device_;
  nb::list owners_;
  Sources sources_;
};

/// Holds only operations and shapes, so a backward pass keeps no input alive.
struct RecordedChain {
  const Kind* kind;
  std::vector<Value> inputs;
  std::vector<Value> results;
  /// Autograd would copy a gradient once more to give it the strides of its tensor.
  std::vector<bool> is_input_channels_last = {};

  nb::list pull_back(const nb::tuple& gradients) const {
    if (gradients.size() != results.size()) throw nb::value_error("expected one gradient for each result");
    FrameworkAdder adder(kind);
    std::vector<Value> used, given;
    for (size_t i = 0; i < results.size(); ++i) {
      if (gradients[i].is_none()) continue;
      used.push_back(results[i]);
      given.push_back(adder.import(gradients[i]));
    }
    const std::vector<std::optional<Value>> found = restride::pull_back(inputs, used, given, adder);
    std::vector<Operand> operands;
    for (size_t i = 0; i < found.size(); ++i) {
      const std::optional<Value>& gradient = found[i];
      if (!gradient) continue;
      operands.push_back(adder.to_operand(*gradient));
      if (!is_input_channels_last[i]) continue;
      operands.back().lay_out(channels_last_order(gradient->rank()));
      operands.back().keeps_channels_last = true;
    }
    const std::vector<nb::object> arrays = evaluate(operands, {}, "backward");
    auto next = arrays.begin();
    nb::list list;
    for (const std::optional<Value>& gradient : found) list.append(gradient ? *next++ : nb::none());
    return list;
  }
};

}  // namespace

Sources merge_sources(std::span<const Sources> parts) {
  const auto first = std::find_if(parts.begin(), parts.end(), [](const Sources& part) { return part; });
  if (first == parts.end()) return {};
  if (std::all_of(first, parts.end(), [&](const Sources& part) { return !part || part == *first; }))
    return *first;
  auto merged = std::make_shared<std::vector<Source>>();
  std::unordered_set<const Node*> seen;
  for (const Sources& part : parts) {
    if (!part) continue;
    for (const Source& source : *part) {
      if (seen.insert(source.input.node().get()).second) merged->push_back(source);
    }
  }
  return merged;
}

void attach_gradients(std::span<const Operand> results, std::span<const nb::object> arrays) {
  // Results of different sources get separate steps, or a backward pass from one would free the others'
  // graphs.
  std::map<std::vector<const Node*>, std::vector<size_t>> groups;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].sources) continue;
    std::vector<const Node*> inputs;
    for (const Source& source : *results[i].sources) inputs.push_back(source.input.node().get());
    std::ranges::sort(inputs);
    groups[std::move(inputs)].push_back(i);
  }
  for (const auto& [inputs, members] : groups) {
    const Operand& first = results[members.front()];
    RecordedChain chain{first.kind->of_results, {}, {}};
    nb::list outputs, tensors;
    for (const Source& source : *first.sources) {
      chain.inputs.push_back(source.input);
      chain.is_input_channels_last.push_back(source.is_channels_last);
      tensors.append(source.tensor);
    }
    for (const size_t i : members) {
      chain.results.push_back(results[i].value);
      outputs.append(arrays[i]);
    }
    first.kind->autograd.attr("attach")(std::move(chain), outputs, tensors);
  }
}

nb::object make_chain(std::span<const Operand> results, std::span<const Operand> inputs) {
  if (inputs.empty() || !inputs.front().kind->autograd) throw nb::type_error("expected lazy tensors");
  RecordedChain chain{inputs.front().kind->of_results, {}, {}};
  for (const Operand& input : inputs) chain.inputs.push_back(input.value);
  for (const Operand& result : results) chain.results.push_back(result.value);
  chain.is_input_channels_last.resize(inputs.size());
  return nb::cast(std::move(chain));
}

bool is_tracked(nb::handle object) {
  const nb::object real = unwrap_lazy(object, Access::read, "a constant");
  const nb::handle array = real.is_valid() ? nb::handle(real) : object;
  const Kind* kind = kind_of(array);
  return kind && kind->autograd && nb::cast<bool>(kind->autograd.attr("tracks")(array));
}

void refuse_gradient(std::string_view operation, std::string_view name, std::string_view obstacle) {
  const std::string message = joined(
      {operation, ": ", name, " requires a gradient, which ", obstacle, "; detach it if none is wanted"});
  PyErr_SetString(PyExc_RuntimeError, message.c_str());
  throw nb::python_error();
}

void define_chain(nb::module_& module) {
  nb::class_<RecordedChain>(module, "Chain", nb::is_final())
      .def("pull_back", &RecordedChain::pull_back, nb::arg("gradients"),
           "A gradient or None for each input, given the same for each result.");
}

}  // namespace restride::python
