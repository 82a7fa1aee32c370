#include "cuda/schedule.h"

#include "cuda/resident_tables.h"

namespace restride::cuda {

Schedule::Schedule(fuse::Program& program, Device device) : gpu_(open_gpu(device)) {
  TableWriter writer(program);
  for (fuse::Pass& stores : program.passes) passes_.push_back(write_pass(program, std::move(stores), writer));
  table_bytes_ = writer.bytes().size();
  if (table_bytes_ == 0) return;
  const GpuScope scope(gpu_);
  tables_ = std::make_shared<ResidentTables>(gpu_, writer.bytes());
  for (Pass& pass : passes_) {
    for (Launch& launch : pass.launches) launch.grid.tables = tables_->address();
  }
}

void Schedule::run(Addresses addresses, CudaStream stream) const {
  if (!tables_) return;
  const GpuScope scope(gpu_);
  if (gpu_.share_with_capture(stream, tables_)) return launch_all(addresses, stream);
  try {
    launch_all(addresses, stream);
  } catch (...) {
    tables_->note_use(stream);  // earlier launches may be queued
    throw;
  }
  tables_->note_use(stream);
}

void Schedule::launch_all(Addresses addresses, CudaStream stream) const {
  for (const Pass& pass : passes_) {
    for (const Launch& launch : pass.launches) {
      SmallVector<Address, kFewAddresses> slots;
      for (const auto [space, index] : launch.places) {
        slots.push_back(reinterpret_cast<Address>(space == fuse::Space::constant
                                                      ? launch.grid.tables
                                                      : addresses[std::to_underlying(space)][index]));
      }
      gpu_.launch(launch.grid, launch.blocks, slots, stream);
    }
  }
}

Scratch::Scratch(const Schedule& schedule, size_t size, CudaStream stream)
    : scope_(schedule.gpu_),
      gpu_(schedule.gpu_),
      stream_(stream),
      data_(static_cast<std::byte*>(gpu_.allocate(size, stream))) {}

Scratch::~Scratch() { gpu_.free(data_, stream_); }

}  // namespace restride::cuda
