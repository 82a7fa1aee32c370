// Shapes a band into a tile: rows that are adjacent in the output, read from columns that are in the source.
#pragma once

#include "cpu/locality.h"

namespace restride::cpu {

/// The elements that a tile should have along each side.
struct Sides {
  int64_t length;
  int64_t rows;
  /// For a stage, which writes long rows best: whether the rows may be longer where there are fewer.
  bool trades_rows_for_length = false;
};

/// From the first row's element to the last's, gaps included.
inline int64_t spanned_elements(const Band& band, int64_t size) { return band.rows.back().src / size + 1; }

/// Whether the band has several rows of elements of that size or can get them, and is not too large as it is.
bool can_be_tile(const Band& band, int64_t size);

/// Grows the shorter side by one loop at a time, so that each side may be a group of small axes.
void grow_tile(Band& band, int64_t size, Sides target, std::vector<Band>& leftovers);

}  // namespace restride::cpu
