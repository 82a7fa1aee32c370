#pragma once

#include <map>

#include "fuse/sources.h"

namespace restride::fuse {

/// Sorts a program's stores into passes, and gives each cut its room in the workspace.
class Passes {
 public:
  Passes(Program& program, Sources& sources) : program_(program), sources_(sources) {
    program.passes.resize(1);
  }

  /// Returns the pass that takes it: the earliest that it can join.
  size_t add(Store store);
  /// Stores a value in the workspace as the dense `desc`, and returns the one piece that reads it back.
  Piece cut(Pieces value, const TensorDesc& desc, const char* next_operation);
  /// After the last store.
  void finish();

 private:
  Program& program_;
  Sources& sources_;
  std::map<int64_t, size_t> pass_of_cut_at_;
};

}  // namespace restride::fuse
