#pragma once

#include "fusing/recording.h"
#include "fusing/view_recipe.h"

namespace restride::python {

/// The results of a step on lazy values: from the tape if that has the key next, or else from `record()`.
/// If the step makes views, so does `function` with these arguments.
template <class Record>
nb::object replay_or_record(const CallKey& key, nb::handle function, const CallArguments& arguments,
                            Record record) {
  Recording* recording = key.is_complete() ? key.recording() : nullptr;
  Tape* tape = recording ? recording->tape() : nullptr;
  if (!tape) return record();
  if (const Tape::Step* step = tape->match(key))
    return step->replay(key,
                        step->makes_views() ? ViewRecipe::of(function, arguments, key.inputs()[0]) : nullptr);

  const uint64_t evaluations = recording->evaluations();
  nb::object made = [&] {
    const Recording::TapePause pause(*recording);  // a step may be made of others, which a replay skips
    return record();
  }();
  // If the step, another thread or a debugger has evaluated anything, the results may read this call's
  // memory.
  if (made.is_valid() && recording->evaluations() == evaluations && !recording->is_closed())
    tape->overwrite(key, made);
  return made;
}

}  // namespace restride::python
