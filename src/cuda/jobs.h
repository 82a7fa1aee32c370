// Writing a nest into the tables, for either half of the kernel.
#pragma once

#include "cuda/table_writer.h"
#include "cuda/window.h"

namespace restride::cuda {

/// The nest has one copy and no casts.
Job write_runs_job(const Nest& nest, TableWriter& tables);

struct WrittenTiles {
  Job job;
  Reorder reorder;
};

/// `box` is from `choose_box`.
WrittenTiles write_staged_job(const Nest& nest, const Side& reads, const Side& writes, const Box& box,
                              TableWriter& tables);

}  // namespace restride::cuda
