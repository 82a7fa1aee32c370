// Each operation as Python sees it. One definition serves the eager function, NumPy's function and the
// method.
#pragma once

#include <variant>
#include <vector>

#include "arguments/signature.h"
#include "restride/value.h"

namespace restride::python {

class Call;

/// One value, or a list of them; or the array, if the operation has run already.
using Results = std::variant<Value, std::vector<Value>, nb::object>;

/// What NumPy's function returns: a new array; a view of its first argument; or a view if strides allow.
enum class Aliasing { copy, view, view_if_possible };

/// Whose function was called. The two differ in a few corners, such as negative pad widths.
enum class Dialect { restride, numpy };

struct Operation {
  Signature signature;
  /// Null if the package has no function of this name.
  const char* doc;
  Aliasing aliasing;
  /// Reads the arguments and builds the values.
  Results (*apply)(Call& call);
};

extern const Operation kSlice, kIndex, kFlip, kFlipLr, kFlipUd, kTake, kRoll, kFftShift, kIfftShift,
    kSlidingWindowView;
extern const Operation kPad;
extern const Operation kSplit, kArraySplit, kHSplit, kVSplit, kDSplit, kUnstack;
extern const Operation kConcatenate, kStack, kHStack, kVStack, kDStack;
extern const Operation kTranspose, kMatrixTranspose, kSwapAxes, kMoveAxis, kRot90, kReshape, kRavel, kFlatten,
    kSqueeze, kExpandDims, kDepthToSpace, kSpaceToDepth, kRearrange;
extern const Operation kBroadcastTo, kTile, kRepeat, kFill;
extern const Operation kCopy, kCopyMethod, kAsType, kReorder;

/// Adds the eager functions to `module`.
void define_eager_functions(nb::handle module);

}  // namespace restride::python
