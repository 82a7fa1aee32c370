#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "restride/export.h"

namespace restride {

/// The order of a tensor's logical axes in memory, and the blocks into which some are cut.
class RESTRIDE_API Layout {
 public:
  static constexpr int kMaxAxes = 12;
  static constexpr int kMaxBlocks = 6;

  /// Row-major, at any rank.
  Layout() = default;

  /// Letters are axes, outermost first; a capital is a blocked axis; trailing number-letter pairs are the
  /// inner blocks: "nhwc", "nChw16c", "OIhw4i16o4i", "aBcd16b".
  Layout(std::string_view name);
  Layout(const char* name) : Layout(std::string_view(name)) {}

  /// The number of axes that the name has; 0 for the default layout, which fits any rank.
  int rank() const { return rank_; }
  /// The logical axis at a position in memory, counted from the outermost.
  int axis_at(int position) const { return rank_ == 0 ? position : order_[position]; }

  /// Inner blocks, outermost first. They lie inside all the axes.
  int block_count() const { return block_count_; }
  int block_axis(int block) const { return block_axes_[block]; }
  int64_t block_size(int block) const { return block_sizes_[block]; }
  /// The product of the blocks of a logical axis: 1 if it has none.
  int64_t lanes(int axis) const;

  bool is_row_major() const;
  /// Empty for the default layout.
  std::string name() const;

  /// Layouts are equal if they place elements alike, whatever their letters.
  friend RESTRIDE_API bool operator==(const Layout& a, const Layout& b);

 private:
  uint8_t rank_ = 0;
  uint8_t block_count_ = 0;
  std::array<uint8_t, kMaxAxes> order_{};
  std::array<char, kMaxAxes> letters_{};  // by logical axis
  std::array<uint8_t, kMaxBlocks> block_axes_{};
  std::array<uint16_t, kMaxBlocks> block_sizes_{};
};

}  // namespace restride
