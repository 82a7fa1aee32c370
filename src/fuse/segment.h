#pragma once

#include "restride/small_vector.h"

namespace restride::fuse {

/// The most source pointers that one band follows.
inline constexpr int kMaxStreams = 256;

/// Bytes that are adjacent in one source stream.
struct Segment {
  int64_t offset;
  int64_t length;
  int stream;
};
using Segments = SmallVector<Segment, 8>;

}  // namespace restride::fuse
