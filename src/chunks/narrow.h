#pragma once

#include <functional>

#include "ops/node.h"
#include "restride/chunks.h"

namespace restride::chunks {

/// Gives a window of an input.
using InputWindows = std::function<Value(const Value& input, const Window& window)>;

/// A chain for a window of `value`, made by carrying the window back through each index map to the inputs.
/// Unlike a slice of `value`, it has no step that is much larger than the window needs, so neither the cost
/// of compiling it nor its temporaries grow with the whole. The window must not be empty.
Value narrow(const Value& value, const Window& window, const InputWindows& input_windows);

}  // namespace restride::chunks
