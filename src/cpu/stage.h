#pragma once

#include "cpu/jumps.h"
#include "cpu/lookahead.h"
#include "cpu/scratch_layout.h"

namespace restride::cpu {

/// Runs a kernel into a scratch tile that stays in cache, and writes the output from there. That is how any
/// kernel gets to cast, to write whole lines past the cache, to drop rows that it had to make, to make once
/// what is wanted several times, and to write rows that would collide in the cache one after another.
class Stage {
 public:
  /// Nothing if the kernel had better write to the output itself. A stage takes short loops out of `walk`,
  /// which starts as the band's: the innermost ones, and those that repeat the source.
  static std::optional<Stage> if_needed(const Band& band, const Recipe& recipe, const Kernels& kernels,
                                        Residence residence, Walk& walk);

  void run(const Walk& walk, const Recipe& recipe, Cursor& cursor) const;

  /// How often it writes each row.
  int64_t copies() const { return std::ssize(copies_); }
  bool bypasses_cache() const { return bypasses_cache_; }
  size_t table_bytes() const {
    return std::span(layout_.kernel_rows).size_bytes() + std::span(layout_.writes).size_bytes() +
           lookahead_.table_bytes();
  }

 private:
  struct Buffers;

  Stage(const Band& band, const Recipe& recipe, const Kernels& kernels, Residence residence, Walk& walk);

  void take_repeating_loops(Walk& walk);
  void take_short_loops(Walk& walk, Footprint& reads);

  void fill_scratch(Buffers& buffers, const Recipe& recipe, const Batch& batch, Prefetcher& prefetcher) const;
  void empty_scratch(Buffers& buffers, std::byte* dst, const int64_t* rows, const std::byte* scratch,
                     int64_t steps, Prefetcher& prefetcher) const;
  /// For a stage that bypasses the cache or casts.
  void emit(Buffers& buffers, int writer, std::byte* dst, const std::byte* src, int64_t bytes,
            Prefetcher& prefetcher) const;

  const Kernels* kernels_;
  bool bypasses_cache_;
  int64_t source_size_;
  int64_t target_size_;
  bool skips_scratch_;

  int64_t steps_;  // in a batch
  // How the kernel walks through a batch in scratch.
  std::vector<BandLoop> loops_;
  Jumps jumps_;
  Dims overlap_;
  int64_t kernel_steps_ = 1;  // for each step of the band
  Dims copies_{0};            // where each is, from the first
  Lookahead lookahead_;
  ScratchLayout layout_;
  SmallVector<Convert, 2> converts_;
};

}  // namespace restride::cpu
