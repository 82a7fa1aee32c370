#include "cpu/scratch_layout.h"

#include <numeric>

namespace restride::cpu {

ScratchLayout::ScratchLayout(const Walk& walk, const Recipe& recipe, int64_t steps, Ints copies,
                             int64_t longest_write) {
  const bool is_tile = recipe.family == Family::tile;
  const bool rows_continue = walk.rows_continue();
  const int64_t rows = std::ssize(walk.rows);
  const int64_t pitch = (rows_continue ? steps : 1) * walk.row_bytes;
  // The rows that a tile makes of the gaps in its source all go after the real ones.
  const int64_t unwanted = rows * pitch;
  kernel_rows.assign(is_tile ? recipe.tables.row_count : rows, unwanted);

  SmallVector<int, kMaxTileRows> order(rows);
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {},
                    [&](int row) { return std::pair(walk.rows[row].targets, walk.rows[row].dst); });
  for (int i = 0; i < rows; ++i) {
    const Row& row = walk.rows[order[i]];
    // A row that is wanted twice is made once.
    int64_t& scratch = kernel_rows[is_tile ? row.src / recipe.tables.element_size() : order[i]];
    if (scratch == unwanted) scratch = i * pitch;
    const Row& previous = walk.rows[order[std::max(i - 1, 0)]];
    const bool continues = !rows_continue && row.targets == previous.targets &&
                           row.dst == previous.dst + walk.written(walk.row_bytes);
    if (continues && writes.back().scratch + writes.back().bytes == scratch &&
        writes.back().bytes + walk.row_bytes <= longest_write) {
      writes.back().bytes += walk.row_bytes;
    } else {
      const int writer = writes.empty() ? 0 : writes.back().writer + (continues ? 0 : 1);
      writes.push_back({order[i], writer, 0, scratch, walk.row_bytes});
    }
  }

  const bool makes_unwanted = std::ranges::contains(kernel_rows, unwanted);
  step = walk.row_bytes * (rows_continue ? 1 : rows + (makes_unwanted ? 1 : 0));
  steps_continue = rows_continue || (writes[0].bytes == step && walk.written(step) == walk.loops.back().dst);

  const int writers = writes.back().writer + 1;
  repeat_items(writes, 0, std::ssize(copies), [&](Write write, int64_t copy) {
    write.dst = copies[copy];
    write.writer += static_cast<int>(copy) * writers;
    return write;
  });
}

}  // namespace restride::cpu
