#pragma once

#include "cpu/stage.h"

namespace restride::cpu {

/// The addresses of one run, by `fuse::Space` and index.
struct Memory {
  const void* const* places[std::to_underlying(fuse::Space::constant) + 1];

  const std::byte* operator[](fuse::Place place) const {
    return static_cast<const std::byte*>(places[std::to_underlying(place.space)][place.index]);
  }
};

/// A band that is ready to run. Its segments have become the tables of a recipe.
class Move {
 public:
  /// The band needs a loop.
  Move(const Band& band, Recipe recipe, const Kernels& kernels, Residence residence);

  /// Runs a range of the steps, counted through all of its loops.
  void run(const Memory& memory, int64_t begin, int64_t end) const;

  const Walk& walk() const { return walk_; }
  Family family() const { return recipe_.family; }
  int64_t steps() const { return steps_; }
  int64_t bytes() const { return walk_.bytes() * (stage_ ? stage_->copies() : 1); }
  /// The time that it takes, as the bytes that a plain copy would move in that time.
  int64_t work() const;
  bool bypasses_cache() const {
    return (stage_ && stage_->bypasses_cache()) || recipe_.bypassing_kernel != nullptr;
  }
  size_t table_bytes() const;

 private:
  // A tile may make more rows than the band has. Those go where the last one does.
  size_t row_count() const { return std::max<size_t>(walk_.rows.size(), recipe_.tables.row_count); }
  const Row& row(size_t i) const { return walk_.rows[std::min(i, walk_.rows.size() - 1)]; }

  void prepare_prefetching(const Band& band, Residence residence);
  [[gnu::noinline]] void run_prefetched(Kernel kernel, Cursor& cursor) const;

  Walk walk_;
  Recipe recipe_;
  std::optional<Stage> stage_;
  // Without a stage, for data that comes from memory.
  Lookahead lookahead_;
  int64_t batch_steps_ = 0;
  int64_t steps_;
  Jumps outer_loops_;
  SmallVector<int64_t, 4> rows_;  // from the first row to each, if they are in one target
};

}  // namespace restride::cpu
