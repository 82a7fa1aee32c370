// What becomes one job of a launch: a few copies, repeated by loops that they all share.
#pragma once

#include <vector>

#include "fuse/program.h"

namespace restride::cuda {

/// A way through one tensor.
struct Track {
  fuse::Place place;
  ByteRange readable;
  Dims strides;  // by loop

  bool is_constant() const { return place.space == fuse::Space::constant; }
};

struct Copy {
  int source;
  int target;
  int64_t src;
  int64_t dst;
  int64_t length;  // in the source
};

struct Nest {
  Dims extents;  // in output order, outermost first
  std::vector<Track> sources;
  std::vector<Track> targets;
  std::vector<Copy> copies;
  DType source_type;
  fuse::Casts casts;

  /// Source bytes as destination bytes.
  int64_t written(int64_t bytes) const {
    return casts.empty() ? bytes : bytes / source_type.size() * DType(casts.back()).size();
  }
  /// The source bytes that must stay together.
  int64_t unit() const { return casts.empty() ? 1 : source_type.size(); }
  int64_t steps() const;
  int64_t bytes_written() const;

  /// Whether every aligned word of a run of this constant is the same.
  bool repeats(const Track& source) const;
  /// A nest of only some of the copies.
  Nest part(size_t first, size_t count) const;
};

/// Nests that read narrow neighbouring parts of one input, as the outputs of a split do, become one.
std::vector<Nest> form_nests(const fuse::Program& program, fuse::Pass pass);

}  // namespace restride::cuda
