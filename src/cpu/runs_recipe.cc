// Shapes a band into runs: plain copies of its segments.
#include <bit>

#include "cpu/recipes.h"

namespace restride::cpu {
namespace {

// The length of the one or two copies that a segment takes, or 0 if it takes a loop.
int copy_length(const Segment& segment, const Kernels& kernels) {
  if (segment.length > int64_t{2} * kernels.vector_width) return 0;
  return std::min(static_cast<int>(std::bit_floor<uint64_t>(segment.length)), kernels.vector_width);
}

Tables list_copies(const Band& band, const Kernels& kernels) {
  uint64_t lengths = 0;
  for (const Segment& segment : band.segments) lengths |= copy_length(segment, kernels);
  Tables tables;
  tables.copies.reserve(2 * band.segments.size());
  const auto add_copies = [&](int length) {
    int64_t at = 0;
    for (const Segment& segment : band.segments) {
      if (copy_length(segment, kernels) == length) {
        const int64_t rest = segment.length - length;
        tables.copies.push_back({segment.offset, static_cast<int32_t>(at), segment.stream});
        if (length == 0) {
          tables.segments.push_back(segment);
        } else if (rest != 0) {
          tables.copies.push_back({segment.offset + rest, static_cast<int32_t>(at + rest), segment.stream});
        }
      }
      at += segment.length;
    }
  };
  add_copies(0);
  for (; lengths != 0; lengths -= std::bit_floor(lengths)) {
    const size_t before = tables.copies.size();
    const auto length = static_cast<int32_t>(std::bit_floor(lengths));
    add_copies(length);
    tables.copy_groups.push_back({length, static_cast<int32_t>(tables.copies.size() - before)});
  }
  return tables;
}

}  // namespace

// The constants here and in the other families' costs are empirical.
double cost_of_runs(const Band& band, const Kernels& kernels) {
  const auto bytes = static_cast<double>(band.row_bytes);
  const int64_t extent = band.loops.empty() ? 1 : band.loops.back().extent;
  double cycles = band.loops.empty() ? 0 : 6.0 / static_cast<double>(extent);
  if (band.segments.size() == 1) {
    cycles += leaps(band) && band.row_bytes < kLine / 2 ? 3 : 1;
    return cycles / bytes + 1.0 / kernels.vector_width;
  }
  const double per_copy = (extent >= 4 ? 1.2 : 3) * (leaps(band) ? 2 : 1);
  for (const Segment& segment : band.segments) {
    const int length = copy_length(segment, kernels);
    cycles += length == 0 ? 4 : length == segment.length ? per_copy : 2 * per_copy;
  }
  return (cycles + 2) / bytes + 1.0 / kernels.vector_width;
}

Recipe make_runs(const Band& band, const Kernels& kernels, double cost) {
  Recipe recipe{Family::runs, nullptr, {}, nullptr, cost};
  if (band.segments.size() == 1) {
    recipe.kernel = kernels.run(band.row_bytes);
    recipe.tables.segments = band.segments;
  } else {
    recipe.kernel = kernels.run_list;
    recipe.tables = list_copies(band, kernels);
  }
  return recipe;
}

}  // namespace restride::cpu
