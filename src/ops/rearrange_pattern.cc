#include "ops/rearrange_pattern.h"

#include <charconv>

#include "tensor/fail.h"

namespace restride {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Every byte of a character beyond ASCII counts as a letter.
bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.' ||
         static_cast<unsigned char>(c) >= 0x80;
}

PatternAxis parse_word(std::string_view word) {
  if (word == "...") return {.name = "..."};
  if (word.contains('.')) fail(kRearrange, "'", word, "' has dots that are no ellipsis");
  if (word.front() == '_' || word.back() == '_')
    fail(kRearrange, "the name '", word, "' starts or ends with an underscore");
  if (!is_digit(word.front())) return {.name = word};
  int64_t size = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), size);
  if (error != std::errc() || end != word.data() + word.size() || size == 0)
    fail(kRearrange, "'", word, "' is neither a name nor a positive extent");
  return {.name = {}, .size = size};
}

void add_axis(PatternSide& side, PatternAxis axis, bool is_grouped) {
  const auto has_its_name = [&](const PatternAxis& other) { return other.name == axis.name; };
  if (!axis.name.empty() && std::ranges::any_of(side.axes, has_its_name))
    fail(kRearrange, "'", axis.name, "' is twice on one side");
  if (axis.is_ellipsis()) {
    side.has_ellipsis = true;
    side.is_ellipsis_grouped = is_grouped;
  }
  axis.group = side.groups;
  if (axis.size != 1) side.axes.push_back(axis);
  if (!is_grouped) ++side.groups;
}

PatternSide parse_side(std::string_view source) {
  PatternSide side;
  bool is_grouped = false;
  for (size_t at = 0; at < source.size();) {
    const size_t begin = at++;
    const char c = source[begin];
    if (is_word_character(c)) {
      while (at < source.size() && is_word_character(source[at])) ++at;
      add_axis(side, parse_word(source.substr(begin, at - begin)), is_grouped);
    } else if (c == '(' || c == ')') {
      if (is_grouped == (c == '('))
        fail(kRearrange, is_grouped ? "groups cannot nest" : "a ')' closes no group");
      is_grouped = c == '(';
      if (!is_grouped) ++side.groups;
    } else if (c != ' ') {
      fail(kRearrange, "the character '", c, "' has no meaning");
    }
  }
  if (is_grouped) fail(kRearrange, "a '(' is not closed");
  return side;
}

}  // namespace

Pattern parse_pattern(std::string_view pattern) {
  const size_t arrow = pattern.find("->");
  if (arrow == std::string_view::npos || arrow != pattern.rfind("->"))
    fail(kRearrange, "there must be one '->'");
  Pattern parsed{parse_side(pattern.substr(0, arrow)), parse_side(pattern.substr(arrow + 2))};
  if (parsed.left.is_ellipsis_grouped) fail(kRearrange, "an ellipsis on the left cannot be in a group");
  if (parsed.left.has_ellipsis != parsed.right.has_ellipsis)
    fail(kRearrange, "the ellipsis is only on one side");
  return parsed;
}

PatternSide expand_ellipsis(const PatternSide& side, int count) {
  if (!side.has_ellipsis) return side;
  const int own_group = side.is_ellipsis_grouped ? 0 : 1;
  PatternSide expanded;
  int shift = 0;
  for (PatternAxis axis : side.axes) {
    if (!axis.is_ellipsis()) {
      axis.group += shift;
      expanded.axes.push_back(axis);
      continue;
    }
    for (int i = 0; i < count; ++i)
      expanded.axes.push_back({.name = axis.name, .group = axis.group + own_group * i, .index = i});
    shift = own_group * (count - 1);
  }
  expanded.groups = side.groups + shift;
  return expanded;
}

}  // namespace restride
