// A compiled chain as plain data: what every back end starts from.
#pragma once

#include <string>
#include <vector>

#include "fuse/piece.h"
#include "restride/tensor.h"

namespace restride::fuse {

/// Inputs get their addresses from each run, and captured ones when the plan is made.
enum class Space : uint8_t { input, captured, output, workspace, constant };

/// A tensor that a pass reads or writes. `index` counts the tensors of its space.
struct Place {
  Space space;
  int index;

  friend auto operator<=>(const Place&, const Place&) = default;
};

/// The types that an element passes through on its way, in order. The last is the target's.
using Casts = SmallVector<TypeCode, 8>;

struct Source {
  Place place;
  DType dtype;
  Casts casts;
  /// The bytes that may be read, between the elements too.
  ByteRange readable;
};

/// Writes all of one tensor.
struct Store {
  Place target;
  DType dtype;
  Pieces pieces;
};

/// Stores that do not depend on each other.
using Pass = std::vector<Store>;

/// A value that goes through memory because the next operation would have made too many pieces of it.
struct Cut {
  const char* next_operation;
  TensorDesc desc;
  size_t pass;  // that writes it
};

struct Program {
  std::vector<Source> sources;
  std::vector<std::string> constants;  // one element each
  std::vector<Cut> cuts;
  std::vector<Pass> passes;
  int64_t workspace_size = 0;
};

}  // namespace restride::fuse
