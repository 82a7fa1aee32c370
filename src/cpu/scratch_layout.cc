#include "cpu/scratch_layout.h"

#include <numeric>

namespace restride::cpu {

ScratchLayout::ScratchLayout(const Band& band, const Recipe& recipe, int64_t steps, Ints copies,
                             int64_t longest_write) {
  const bool is_tile = recipe.family == Family::tile;
  const bool rows_continue = band.rows_continue();
  const int64_t rows = std::ssize(band.rows);
  const int64_t pitch = (rows_continue ? steps : 1) * band.row_bytes;
  // The rows that a tile makes of the gaps in its source all go after the real ones.
  const int64_t unwanted = rows * pitch;
  kernel_rows.assign(is_tile ? recipe.tables.row_count : rows, unwanted);

  SmallVector<int, kMaxTileRows> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int row) { return std::pair(band.rows[row].targets, band.rows[row].dst); });
  for (int i = 0; i < rows; ++i) {
    const Row& row = band.rows[order[i]];
    // A row that is wanted twice is made once.
    int64_t& scratch = kernel_rows[is_tile ? row.src / recipe.tables.element_size() : order[i]];
    if (scratch == unwanted) scratch = i * pitch;
    const Row& previous = band.rows[order[std::max(i - 1, 0)]];
    const bool continues = !rows_continue && row.targets == previous.targets &&
                           row.dst == previous.dst + band.written(band.row_bytes);
    if (continues && writes.back().scratch + writes.back().bytes == scratch &&
        writes.back().bytes + band.row_bytes <= longest_write) {
      writes.back().bytes += band.row_bytes;
    } else {
      const int writer = writes.empty() ? 0 : writes.back().writer + (continues ? 0 : 1);
      writes.push_back({order[i], writer, 0, scratch, band.row_bytes});
    }
  }

  const bool makes_unwanted = std::ranges::find(kernel_rows, unwanted) != kernel_rows.end();
  step = band.row_bytes * (rows_continue ? 1 : rows + (makes_unwanted ? 1 : 0));
  steps_continue = rows_continue || (writes[0].bytes == step && band.written(step) == band.loops.back().dst);

  const size_t period = writes.size();
  const int writers = writes.back().writer + 1;
  for (size_t i = period; i < period * copies.size(); ++i) {
    Write again = writes[i - period];
    again.dst = copies[i / period];
    again.writer += writers;
    writes.push_back(again);
  }
}

}  // namespace restride::cpu
