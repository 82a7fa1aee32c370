#pragma once

#include "cpu/band.h"

namespace restride::cpu {

enum class Family : uint8_t { runs, shuffle, tile };

/// A kernel for a band, with its tables.
struct Recipe {
  Family family;
  Kernel kernel;
  Tables tables;
  /// Takes the place of `kernel` if the target starts on a line.
  Kernel streaming_kernel = nullptr;
};

/// The addresses of one run, by `fuse::Space` and index.
struct Memory {
  const void* const* places[5];

  const std::byte* operator[](fuse::Place place) const {
    return static_cast<const std::byte*>(places[static_cast<int>(place.space)][place.index]);
  }
};

/// A band that is ready to run. Its kernel writes to the output, or, if the data is then cast or streamed
/// past the cache, to a scratch tile that stays in L1.
class Move {
 public:
  Move(Band band, Recipe recipe, const Kernels& kernels, bool overflows_cache);

  /// Runs a range of the band's steps, counted through all of its loops.
  void run(const Memory& memory, int64_t begin, int64_t end) const;

  const Band& band() const { return band_; }
  Family family() const { return recipe_.family; }
  int64_t steps() const { return steps_; }
  int64_t bytes() const { return band_.bytes(); }
  bool streams() const { return streams_ || recipe_.streaming_kernel != nullptr; }
  size_t table_bytes() const;

 private:
  struct Stage;

  void prepare_cursor();

  void run_staged(Cursor& cursor) const;

  void emit(Stage& stage, size_t row, std::byte* dst, const std::byte* src, int64_t bytes) const;

  Band band_;
  Recipe recipe_;
  const Kernels* kernels_;
  int64_t steps_;
  SmallVector<int64_t, 12> outer_loops_;  // as `Cursor` reads them
  SmallVector<int64_t, 4> rows_;          // from the first row to each, if they are in one target
  SmallVector<Convert, 2> converts_;
  int64_t staged_steps_ = 0;  // at a time; 0 if the kernel writes to the output
  bool streams_ = false;
};

}  // namespace restride::cpu
