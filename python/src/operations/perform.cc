#include "operations/perform.h"

#include "fusing/lazy.h"
#include "operations/call.h"
#include "repeats/known_calls.h"
#include "repeats/taped_step.h"

namespace restride::python {
namespace {

/// With no axes left, NumPy returns scalars from some functions and arrays from others.
bool has_scalar(const Results& results) {
  if (const Value* value = std::get_if<Value>(&results)) return value->rank() == 0;
  return std::ranges::any_of(std::get<std::vector<Value>>(results),
                             [](const Value& part) { return part.rank() == 0; });
}

/// `function` is NumPy's, or null in restride's dialect.
[[gnu::noinline]] nb::object perform_in_full(const Operation& operation, nb::handle function,
                                             const CallArguments& arguments) {
  Call call(operation, function ? Dialect::numpy : Dialect::restride, arguments);
  Results results = call.apply();
  if (function && (!call.first_lazy() || (!call.is_planned() && has_scalar(results)))) return {};
  return call.deliver(
      std::move(results),
      call.makes_views() ? ViewRecipe::of(function, arguments, call.first_lazy()->object()) : nullptr);
}

nb::object replay_or_perform(const CallKey& key, const Operation& operation, nb::handle function,
                             const CallArguments& arguments) {
  return replay_or_record(key, function, arguments,
                          [&] { return perform_in_full(operation, function, arguments); });
}

}  // namespace

nb::object perform(const Operation& operation, const CallArguments& arguments) {
  const CallKey key(operation, Dialect::restride, arguments);
  return key.is_complete() && !key.recording() ? call_remembering(key, operation, arguments)
                                               : replay_or_perform(key, operation, {}, arguments);
}

nb::object record_for_numpy(const Operation& operation, nb::handle function, const CallArguments& arguments) {
  return replay_or_perform(CallKey(operation, Dialect::numpy, arguments), operation, function, arguments);
}

}  // namespace restride::python
