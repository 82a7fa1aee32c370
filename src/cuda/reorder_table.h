#pragma once

#include "cuda/table_writer.h"

namespace restride::cuda {

/// Fills in how a job gets from its first stage to its second, whose size it has already. `pieces` move
/// single bytes between the two.
void write_reorder(fuse::Pieces pieces, StagedJob& job, TableWriter& tables);

}  // namespace restride::cuda
