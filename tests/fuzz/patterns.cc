// Any text as a pattern of `rearrange`: it is refused, or it moves each element as a plain reading of it
// does.
#include <iterator>
#include <map>
#include <sstream>

#include "reference/array.h"
#include "require.h"
#include "restride/rearrange.h"
#include "restride/restride.h"

namespace restride::test {
namespace {

using reference::Shape;
using Group = std::vector<std::string>;
using Side = std::vector<Group>;
using ByName = std::map<std::string, int64_t>;

/// Each of these has its size given whenever it stands in the pattern.
constexpr AxisSize kKnownSizes[] = {{"p", 2}, {"q", 3}, {"z", 0}};

std::vector<std::string> words_of(const std::string& text) {
  std::string spaced;
  for (const char c : text) {
    spaced +=
        std::string_view("()->").find(c) == std::string::npos ? std::string{c} : std::string{' ', c, ' '};
  }
  std::istringstream stream(spaced);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// Gives each number, and each axis of the ellipsis, a name that no pattern can have.
Side read_side(const std::string& text, int64_t ellipsis_axes, ByName& sizes) {
  Side side;
  bool is_grouped = false;
  const auto add = [&](const std::string& name) {
    if (!is_grouped) side.emplace_back();
    side.back().push_back(name);
  };
  for (const std::string& word : words_of(text)) {
    if (word == "(") side.emplace_back();
    if (word == "(" || word == ")") {
      is_grouped = word == "(";
    } else if (word == "...") {
      for (int64_t i = 0; i < ellipsis_axes; ++i) add("." + std::to_string(i));
    } else if (word[0] >= '0' && word[0] <= '9') {
      add(sizes.emplace("#" + std::to_string(sizes.size()), std::stoll(word)).first->first);
    } else {
      add(word);
    }
  }
  return side;
}

/// The product of the sizes that are known.
int64_t extent_of(const Group& group, const ByName& sizes) {
  int64_t extent = 1;
  for (const std::string& name : group) extent *= sizes.contains(name) ? sizes.at(name) : 1;
  return extent;
}

/// `y` was made from an input of `shape` whose elements count up from 0.
void check(const std::string& pattern, const Shape& shape, const Value& y) {
  ByName sizes;
  for (const auto& [name, size] : kKnownSizes) sizes.emplace(name, size);
  const size_t arrow = pattern.find("->");
  const int64_t ellipsis_axes = std::ssize(shape) - std::ssize(read_side(pattern.substr(0, arrow), 0, sizes));
  const Side left = read_side(pattern.substr(0, arrow), ellipsis_axes, sizes);
  const Side right = read_side(pattern.substr(arrow + 2), ellipsis_axes, sizes);
  require(left.size() == shape.size(), "the left side has the input's rank");
  Group from, to;
  for (size_t axis = 0; axis < left.size(); ++axis) {
    for (const std::string& name : left[axis]) {
      if (!sizes.contains(name)) sizes.emplace(name, shape[axis] / extent_of(left[axis], sizes));
      from.push_back(name);
    }
    require(extent_of(left[axis], sizes) == shape[axis], "the left side has the input's shape");
  }
  Shape result_shape, split_shape;
  for (const Group& group : right) {
    result_shape.push_back(extent_of(group, sizes));
    to.append_range(group);
  }
  require(std::ranges::equal(y.shape(), result_shape), "the right side has the result's shape");
  if (y.size() == 0 || y.size() > 5000) return;

  std::vector<int32_t> moved(y.size());
  copy(y, View(moved.data(), y.shape()));
  for (int64_t position = 0; position < y.size(); ++position) {
    ByName index;
    int64_t rest = position, source = 0;
    for (auto name = to.rbegin(); name != to.rend(); rest /= sizes.at(*name++))
      index[*name] = rest % sizes.at(*name);
    for (const std::string& name : from) source = source * sizes.at(name) + index[name];
    require(moved[position] == source, "each element comes from its place");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string pattern(data, data + size);
  const std::vector<std::string> words = words_of(pattern);
  std::vector<AxisSize> sizes;
  for (const AxisSize& known : kKnownSizes) {
    if (std::ranges::contains(words, known.name)) sizes.push_back(known);
  }
  for (const Shape& shape : {Shape{}, {12}, {4, 6}, {0, 6}, {2, 1, 6}, {2, 3, 2, 1}}) {
    std::vector<int32_t> x(reference::product(shape) + 1);
    std::ranges::iota(x, 0);
    std::optional<Value> y;
    try {
      y = rearrange(ConstView(x.data(), shape), pattern, sizes);
    } catch (const Error& error) {
      require(std::string_view(error.what()).starts_with("rearrange: "), "the error names the operation");
      continue;
    }
    check(pattern, shape, *y);
  }
  return 0;
}

}  // namespace restride::test
