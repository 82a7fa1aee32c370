#include "cpu/patches.h"

#include <cmath>

#include "tensor/shape.h"

namespace restride::cpu {
namespace {

constexpr double kCyclesPerPatch = 8;
// Patches come back to lines that another has touched, which their cycles leave out.
constexpr double kWorthDividing = 0.9;

// The indices from `first` to `end` along one side.
struct Range {
  int first;
  int end;
  int size() const { return end - first; }
};

// A rectangle of the tile, and the register tile that covers it.
struct Placement {
  const RegisterTile* tile = nullptr;
  Range rows{}, elements{};
  double cycles = HUGE_VAL;
};

class Chooser {
 public:
  Chooser(const TileShape& shape, const Kernels& kernels, bool must_bypass)
      : shape_(shape), kernels_(kernels) {
    for (const RegisterTile& tile : kernels.register_tiles(shape.element_size)) {
      if ((!must_bypass || tile.bypassing_cover != nullptr) &&
          (!shape.has_spare_rows || tile.writes_backwards))
        tiles_.push_back(tile);
    }
  }

  // One register tile for everything, or the largest one with smaller ones along its edges.
  SmallVector<Placement, 3> choose() const {
    const Range rows{0, shape_.rows}, elements{0, shape_.elements};
    SmallVector<Placement, 3> best{cheapest(rows, elements)};
    const RegisterTile* largest = std::ranges::find_if(tiles_, [&](const RegisterTile& tile) {
      return !tile.is_for_short_rows && tile.rows <= rows.end && tile.elements <= elements.end;
    });
    if (largest == tiles_.end() || shape_.has_spare_rows) return best;

    const auto total = [](const SmallVector<Placement, 3>& placements) {
      double cycles = 0;
      for (const Placement& placement : placements) cycles += placement.cycles + kCyclesPerPatch;
      return cycles;
    };
    const int odd_rows = rows.end % largest->rows, odd_elements = elements.end % largest->elements;
    for (const auto& [rows_off, elements_off] :
         {std::pair(odd_rows, 0), {0, odd_elements}, {odd_rows, odd_elements}}) {
      if (rows_off == 0 && elements_off == 0) continue;
      const Range main_rows{0, rows.end - rows_off}, main_elements{0, elements.end - elements_off};
      SmallVector<Placement, 3> parts{placed(*largest, main_rows, main_elements)};
      if (elements_off != 0) parts.push_back(cheapest(main_rows, {main_elements.end, elements.end}));
      if (rows_off != 0) parts.push_back(cheapest({main_rows.end, rows.end}, elements));
      if (total(parts) < kWorthDividing * total(best)) best = parts;
    }
    return best;
  }

  Patch patch_of(const Placement& placement) const {
    const RegisterTile& tile = *placement.tile;
    Patch patch{tile.cover,
                tile.bypassing_cover,
                shape_.element_size,
                placement.rows.first,
                placement.rows.size(),
                placement.elements.first,
                placement.elements.size()};
    patch.finishes_lines = shape_.finishes_lines;
    if (tile.slot_bytes != 0) patch.indices = spread_and_pack(tile.slot_bytes);
    return patch;
  }

 private:
  Placement cheapest(Range rows, Range elements) const {
    Placement best;
    for (const RegisterTile& tile : tiles_) {
      if (const Placement placement = placed(tile, rows, elements); placement.cycles < best.cycles)
        best = placement;
    }
    return best;
  }

  // A rectangle that is too small grows back over its neighbour.
  Placement placed(const RegisterTile& tile, Range rows, Range elements) const {
    const auto fit = [](Range& range, int side, bool is_short) {
      if (is_short) return range.size() <= side;
      range.first = std::min(range.first, range.end - side);
      return range.first >= 0;
    };
    if (!fit(rows, tile.rows, false) || !fit(elements, tile.elements, tile.is_for_short_rows)) return {};
    const auto count =
        static_cast<double>(ceil_div(rows.size(), tile.rows) * ceil_div(elements.size(), tile.elements));
    return {&tile, rows, elements, count * tile.cycles};
  }

  std::vector<VectorBytes> spread_and_pack(int slot_bytes) const {
    Window spread{{}, ~uint64_t{0}, 0, 0, 0}, pack = spread;
    for (int slot = 0, at = 0; slot < kLine; slot += slot_bytes) {
      for (int byte = 0; byte < shape_.element_size; ++byte, ++at) {
        spread.index.bytes[slot + byte] = static_cast<uint8_t>(at);
        pack.index.bytes[at] = static_cast<uint8_t>(slot + byte);
      }
    }
    kernels_.permuters.front().encode(spread);
    kernels_.permuters.front().encode(pack);
    return {spread.index, pack.index};
  }

  const TileShape& shape_;
  const Kernels& kernels_;
  RegisterTiles tiles_;
};

}  // namespace

std::optional<Patching> choose_patches(const TileShape& shape, const Kernels& kernels, bool must_bypass) {
  const Chooser chooser(shape, kernels, must_bypass);
  Patching patching{{}, shape.elements, 0};
  for (const Placement& placement : chooser.choose()) {
    if (placement.tile == nullptr) return std::nullopt;
    patching.patches.push_back(chooser.patch_of(placement));
    patching.sources =
        std::max<int64_t>(patching.sources, placement.elements.first + placement.tile->elements);
    patching.cycles += placement.cycles;
  }
  return patching;
}

}  // namespace restride::cpu
