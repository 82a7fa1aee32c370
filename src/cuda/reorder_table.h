#pragma once

#include "cuda/banks.h"
#include "cuda/table_writer.h"

namespace restride::cuda {

/// Fills in how a job gets from source order to `bytes` in output order, and returns where that wants the
/// source. `pieces` move single bytes between the two, or elements if the job has casts.
Banks write_reorder(fuse::Pieces pieces, int64_t bytes, StagedJob& job, TableWriter& tables);

}  // namespace restride::cuda
