#include "operations/perform.h"

#include "fusing/lazy.h"
#include "operations/call.h"
#include "repeats/known_calls.h"

namespace restride::python {
namespace {

/// With no axes left, NumPy returns scalars from some functions and arrays from others.
bool has_scalar(const Results& results) {
  if (const Value* value = std::get_if<Value>(&results)) return value->rank() == 0;
  return std::ranges::any_of(std::get<std::vector<Value>>(results),
                             [](const Value& part) { return part.rank() == 0; });
}

Tape* tape_for(const CallKey& key) {
  return key.is_complete() && key.recording() ? key.recording()->tape() : nullptr;
}

/// `function` is NumPy's, or null in restride's dialect.
[[gnu::noinline]] nb::object perform_in_full(const CallKey& key, const Operation& operation,
                                             nb::handle function, const CallArguments& arguments) {
  Call call(operation, function ? Dialect::numpy : Dialect::restride, arguments);
  Results results = call.apply();
  if (function && (!call.first_lazy() || (!call.is_planned() && has_scalar(results)))) return {};
  nb::object delivered = call.deliver(
      std::move(results),
      call.makes_views() ? ViewRecipe::of(function, arguments, call.first_lazy()->object()) : nullptr);
  // Without a lazy input of its own, the operation has read the elements of those in the key.
  // If another thread or a debugger has evaluated an input meanwhile, the results read this call's memory.
  if (Tape* tape = tape_for(key); tape && call.first_lazy() && key.has_unchanged_lazy_inputs())
    tape->overwrite(key, delivered);
  return delivered;
}

nb::object replay_or_perform(const CallKey& key, const Operation& operation, nb::handle function,
                             const CallArguments& arguments) {
  Tape* tape = tape_for(key);
  const Tape::Step* step = tape ? tape->match(key) : nullptr;
  if (!step) return perform_in_full(key, operation, function, arguments);
  return step->replay(key,
                      step->makes_views() ? ViewRecipe::of(function, arguments, key.inputs()[0]) : nullptr);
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
