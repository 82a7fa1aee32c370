// A call of a frozen plan: checks the arguments against those that it was made for, and runs it.
#include <algorithm>

#include "arguments/nest.h"
#include "arrays/gradients.h"
#include "errors.h"
#include "fusing/frozen_plan.h"

namespace restride::python {
namespace {

constexpr size_t kMaxPlans = 8;

/// Constants are frozen by their bits: 0.0 is not -0.0, 1 is not True, and NaN is NaN.
bool is_same_constant(nb::handle a, nb::handle b) {
  if (a.is(b)) return true;
  if (!a.type().is(b.type())) return false;
  if (!PyFloat_Check(a.ptr()) && !PyComplex_Check(a.ptr()) && !PyArray_IsScalar(a.ptr(), Generic))
    return a.equal(b);
  const auto bits = [](nb::handle number) {
    const nb::object array = checked(PyArray_FROM_O(number.ptr()));
    return nb::make_tuple(array.attr("dtype"), array.attr("tobytes")());
  };
  return bits(a).equal(bits(b));
}

std::string describe_input(const TensorDesc& desc, const ElementType& type) {
  return type.name() + desc.to_string().substr(desc.dtype().name().size());
}

}  // namespace

void FrozenPlan::match_array(nb::handle given, Addresses& inputs) const {
  const Input& expected = inputs_[inputs.data.size()];
  if (PyArray_CheckExact(given.ptr()) && !expected.device.is_cuda() &&
      expected.type.came_from(PyArray_DESCR(as_ndarray(given))) && expected.desc.layout().rank() == 0 &&
      has_geometry(given, expected.desc.shape(), expected.desc.strides())) {
    return inputs.data.push_back(PyArray_DATA(as_ndarray(given)));
  }
  import_and_match(given, inputs);
}

void FrozenPlan::import_and_match(nb::handle given, Addresses& inputs) const {
  const Input& expected = inputs_[inputs.data.size()];
  const Kind* kind = kind_of(given);
  if (DLTensor tensor; kind && kind->of_results == expected.kind &&
                       inputs.describer.describe(given, kind->exchange, tensor) &&
                       is_described_by(tensor, expected.desc, expected.device)) {
    if (expected.device.is_cuda()) inputs.owners.push_back(nb::borrow(given));
    return inputs.data.push_back(address_of(tensor));
  }
  const std::string name = "input " + std::to_string(inputs.data.size());
  if (!is_array_like(given))
    fail(ErrorKind::type, "plan", {name, " must be an array, not ", describe_nest(given)});
  Array array = import_memory(given, Access::read, "plan", name);
  if (array.tracked.is_valid()) refuse_gradient("plan", name, kNoGradient);
  if (array.view.device != expected.device) {
    fail(ErrorKind::value, "plan",
         {name, " is on ", array.view.device.name(), ", but the plan was made for ", expected.device.name()});
  }
  if (array.kind->of_results != expected.kind) {
    fail(
        ErrorKind::type, "plan",
        {name, " is a ", Py_TYPE(given.ptr())->tp_name, ", but the plan was made for another kind of array"});
  }
  if (array.type != expected.type || array.view.desc != expected.desc) {
    fail(array.type != expected.type ? ErrorKind::type : ErrorKind::value, "plan",
         {name, " is ", describe_input(array.view.desc, array.type), ", but the plan was made for ",
          describe_input(expected.desc, expected.type)});
  }
  inputs.data.push_back(array.view.data);
  inputs.owners.push_back(std::move(array.owner));
}

void FrozenPlan::match(nb::handle expected, nb::handle given, Addresses& inputs) const {
  if (expected.is(hole())) return match_array(given, inputs);
  zip_nests(expected, given, [&](nb::handle part, nb::handle given_part) {
    if (part.is(hole())) {
      inputs.owners.push_back(nb::borrow(given_part));  // another thread may take it out of its list
      match_array(given_part, inputs);
    } else if (is_container(part) || !is_same_constant(part, given_part)) {
      fail(ErrorKind::value, "plan",
           {"got ", describe_nest(given_part), " where the plan was made for ", describe_nest(part)});
    }
  });
}

/// Returns the argument `out`, or null.
nb::handle FrozenPlan::match_keywords(const CallArguments& arguments, Addresses& inputs) const {
  nb::object others;
  const nb::handle out = arguments.set_out_aside([&](nb::handle name, nb::handle value) {
    if (!others.is_valid()) others = nb::dict();
    others[name] = value;
  });
  if (others.is_valid() || PyDict_GET_SIZE(kwargs_.ptr()) > 0)
    match(kwargs_, others.is_valid() ? others : nb::dict(), inputs);
  return out;
}

nb::object FrozenPlan::call(const CallArguments& arguments) {
  const std::span<PyObject* const> expected = items_of(args_);
  if (arguments.positional.size() != expected.size()) {
    fail(ErrorKind::type, "plan",
         {"got ", std::to_string(arguments.positional.size()),
          " positional arguments, but the plan was made for ", std::to_string(expected.size())});
  }
  Addresses inputs;
  for (size_t i = 0; i < expected.size(); ++i) match(expected[i], arguments.positional[i], inputs);
  const nb::handle out = match_keywords(arguments, inputs);
  if (!out && !results_.front().device.is_cuda()) {
    return new_results_.make(returned_, [&, dense = plan()](Span<void*> outputs) {
      dense.run(inputs.data, outputs);
      return true;
    });
  }

  if (returned_.is(hole()) && !(out && is_container(out))) {
    const Destination only = Destination::of(results_[0], out, "plan");
    run(inputs, {&only, 1});
    return only.finish();
  }
  const std::vector<nb::object> outs = match_outs(returned_, out, "plan");
  std::vector<Destination> destinations;
  destinations.reserve(results_.size());
  for (size_t i = 0; i < results_.size(); ++i)
    destinations.push_back(Destination::of(results_[i], out ? outs[i].ptr() : nullptr, "plan"));
  run(inputs, destinations);
  auto next = destinations.begin();
  return map_nest(returned_,
                  [&](nb::handle leaf) { return leaf.is(hole()) ? next++->finish() : nb::object(); });
}

void FrozenPlan::run(const Addresses& inputs, std::span<const Destination> destinations) {
  SmallVector<void*, 8> outputs;
  for (const Destination& destination : destinations) outputs.push_back(destination.view().data);
  const auto queue = [&](CudaStream stream) {
    const Plan chosen = plan_for(destinations);
    const GilRelease release(new_results_.weight());
    chosen.run(inputs.data, outputs, {.stream = stream});
  };
  const auto list_owners = [&] {
    nb::list owners;
    for (const nb::object& owner : inputs.owners) owners.append(owner);
    for (size_t i = 0; i < results_.size(); ++i)
      owners.append(nb::make_tuple(results_[i].owner, destinations[i].owner()));
    return owners;
  };
  on_behalf_of("plan", [&] { run_at(site_of(results_.front()), queue, list_owners); });
}

Plan FrozenPlan::plan_for(std::span<const Destination> destinations) {
  const auto desc_of = [](const Destination& destination) -> const TensorDesc& {
    return destination.view().desc;
  };
  for (const Plan& known : plans_) {
    if (std::ranges::equal(known.outputs(), destinations, {}, {}, desc_of)) return known;
  }
  std::vector<TensorDesc> outputs;
  std::ranges::transform(destinations, std::back_inserter(outputs), desc_of);
  if (plans_.size() == kMaxPlans) plans_.erase(plans_.begin() + 1);
  return plans_.emplace_back(placeholders_, values_, outputs, results_.front().device);
}

}  // namespace restride::python
