#include "reference/layout.h"

#include <cctype>
#include <ranges>
#include <sstream>

namespace restride::reference {
namespace {

/// The letters of a name in logical order: "nChw16c" and "nhwc" both give "nchw".
std::string logical_letters(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  const auto has = [&](char letter) { return name.contains(letter); };
  std::string letters = has('a') ? "abcdefghijkl" : "tngoicdhw";
  std::erase_if(letters, std::not_fn(has));
  return letters;
}

}  // namespace

PhysicalAxes::PhysicalAxes(const std::string& layout, const Shape& logical_shape) {
  const std::string letters = logical_letters(layout);
  const size_t rank = logical_shape.size();

  std::istringstream blocks(layout.empty() ? "" : layout.substr(rank));
  int64_t block = 0;
  for (char letter = 0; blocks >> block >> letter;) axes_.push_back({letters.find(letter), block, 0});

  Shape lanes(rank, 1);
  for (auto& axis : axes_ | std::views::reverse) {
    axis.unit = lanes[axis.logical];
    lanes[axis.logical] *= axis.extent;
  }

  padded_shape_.resize(rank);
  for (size_t position = rank; position-- > 0;) {
    const size_t axis =
        layout.empty() ? position : letters.find(static_cast<char>(std::tolower(layout[position])));
    const int64_t extent = (logical_shape[axis] + lanes[axis] - 1) / lanes[axis];
    axes_.insert(axes_.begin(), {axis, extent, lanes[axis]});
    padded_shape_[axis] = extent * lanes[axis];
  }
}

Shape PhysicalAxes::shape() const {
  Shape extents;
  for (const Axis& axis : axes_) extents.push_back(axis.extent);
  return extents;
}

int64_t PhysicalAxes::offset(const Shape& index, const Shape& strides) const {
  const bool blocked = axes_.size() > index.size();
  int64_t sum = 0;
  for (size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    sum += strides[i] * (blocked ? index[axis.logical] / axis.unit % axis.extent : index[axis.logical]);
  }
  return sum;
}

}  // namespace restride::reference
