#pragma once

#include "cuda/table_writer.h"

namespace restride::cuda {

/// One pass, as the kernel will run it.
struct Pass {
  /// One, unless the pass writes nothing or touches more tensors than a kernel's arguments hold.
  std::vector<Launch> launches;
  /// One line: the kinds of job and their shares of the output.
  std::string description;
};

Pass write_pass(const fuse::Program& program, fuse::Pass stores, TableWriter& tables);

}  // namespace restride::cuda
