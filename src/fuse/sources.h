#pragma once

#include <map>
#include <string_view>

#include "fuse/program.h"

namespace restride::fuse {

/// Numbers the sources of a program. Equal sources get one number, which lets their pieces merge.
class Sources {
 public:
  explicit Sources(Program& program) : program_(program) {}

  int add(Place place, DType dtype, ByteRange readable);
  int constant(DType dtype, std::string_view element);
  /// `source` with one more cast. Throws `TooManyPieces` if it has too many already.
  int cast(int source, DType to);

 private:
  int add(Source source, int uncast);

  Program& program_;
  std::vector<int> uncast_;  // for each source, the one without its casts
  std::map<std::pair<TypeCode, std::string>, int> constants_;
  std::map<std::pair<int, std::vector<TypeCode>>, int> casts_;
};

}  // namespace restride::fuse
