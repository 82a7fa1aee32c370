#pragma once

#include "fuse/program.h"

namespace restride::cpu {

/// Where the data of a pass lies between runs.
enum class Residence : uint8_t {
  cache,
  /// It fits only while little else runs. It is prefetched, but written past the cache only where that is
  /// free.
  doubtful,
  /// Writing past the cache saves reading the output first.
  memory
};

Residence residence_of(const fuse::Program& program, const fuse::Pass& pass);

}  // namespace restride::cpu
