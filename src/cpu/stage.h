#pragma once

#include "cpu/jumps.h"
#include "cpu/locality.h"
#include "cpu/lookahead.h"
#include "cpu/recipe.h"

namespace restride::cpu {

/// Runs a kernel into a scratch tile that stays in cache, and writes the output from there. That is how any
/// kernel gets to cast, to write whole lines past the cache, to drop rows that it had to make, and to write
/// rows that would collide in the cache one after another.
class Stage {
 public:
  /// Nothing if the kernel had better write to the output itself. A stage takes over the band's innermost
  /// loops if they are short, which leaves it with longer rows.
  static std::optional<Stage> if_needed(Band& band, const Recipe& recipe, const Kernels& kernels,
                                        bool overflows_cache);

  void run(const Band& band, const Recipe& recipe, Cursor& cursor) const;

  bool streams() const { return streams_; }
  size_t table_bytes() const {
    return kernel_rows_.size() * sizeof(int64_t) + writes_.size() * sizeof(Write) +
           lookahead_.reads.stretches().size_bytes();
  }

 private:
  /// Rows that are adjacent in the output, and so in scratch.
  struct Write {
    int first_row;
    int writer;  // the same for writes that continue each other
    int64_t scratch;
    int64_t bytes;  // of one step
  };
  struct Memory;

  Stage(Band& band, const Recipe& recipe, const Kernels& kernels, bool streams, bool overflows_cache);

  void take_short_loops(Band& band, Footprint& reads);
  void lay_out_rows(const Band& band, const Recipe& recipe);
  void fill_scratch(Memory& memory, const Recipe& recipe, const Batch& batch) const;
  void emit(Memory& memory, int writer, std::byte* dst, const std::byte* src, int64_t bytes,
            Prefetcher& prefetcher) const;

  const Kernels* kernels_;
  bool streams_;
  int64_t source_size_;
  int64_t target_size_;
  bool skips_scratch_;
  int64_t steps_;  // in a batch
  // How the kernel walks through a batch in scratch.
  std::vector<BandLoop> loops_;
  Jumps jumps_;
  Dims overlap_;
  int64_t kernel_steps_ = 1;  // for each step of the band
  Lookahead lookahead_;
  std::vector<int64_t> kernel_rows_;
  std::vector<Write> writes_;
  SmallVector<Convert, 2> converts_;
};

}  // namespace restride::cpu
