#include "restride/layout.h"

#include <algorithm>
#include <charconv>

#include "tensor/fail.h"

namespace restride {
namespace {

// Logical order: time, batch, groups, output and input channels, channels, depth, height, width.
constexpr std::string_view kNamedAxes = "tngoicdhw";
constexpr std::string_view kGeneralAxes = "abcdefghijkl";
constexpr int64_t kMaxLanes = 65535;

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
char lowered(char letter) { return is_capital(letter) ? static_cast<char>(letter - 'A' + 'a') : letter; }

template <class... Parts>
[[noreturn]] void reject(std::string_view name, const Parts&... parts) {
  std::string printable(name.substr(0, 64));
  std::ranges::replace_if(printable, [](char c) { return c < ' ' || c > '~'; }, '?');
  fail("layout", '\'', printable, "' ", parts...);
}

// The letters of `axes` in logical order.
std::string logical_letters(std::string_view name, std::string_view axes) {
  std::string letters(axes);
  std::ranges::transform(letters, letters.begin(), lowered);
  std::ranges::sort(letters);
  if (std::ranges::adjacent_find(letters) != letters.end()) reject(name, "names an axis twice");
  if (kGeneralAxes.starts_with(letters)) return letters;
  if (letters.find_first_not_of(kNamedAxes) != std::string::npos) {
    reject(name, "must take its axes from '", kNamedAxes, "', or use the first letters of the alphabet");
  }
  std::ranges::sort(letters, {}, [](char letter) { return kNamedAxes.find(letter); });
  return letters;
}

}  // namespace

Layout::Layout(std::string_view name) {
  const std::string_view axes = name.substr(0, name.find_first_of("0123456789"));
  if (axes.empty() || axes.size() > kMaxAxes) reject(name, "must start with 1 to ", kMaxAxes, " axes");
  const std::string letters = logical_letters(name, axes);
  rank_ = static_cast<uint8_t>(axes.size());
  std::ranges::copy(letters, letters_.begin());
  for (int i = 0; i < rank_; ++i) order_[i] = static_cast<uint8_t>(letters.find(lowered(axes[i])));

  const char* const end = name.data() + name.size();
  for (const char* next = name.data() + axes.size(); next != end;) {
    int64_t size = 0;
    const char* letter = std::from_chars(next, end, size).ptr;
    const size_t axis = letter == next || letter == end ? std::string::npos : letters.find(*letter);
    if (axis == std::string::npos) reject(name, "must end in pairs of a block size and an axis, like '16c'");
    if (block_count_ == kMaxBlocks) reject(name, "has more than ", kMaxBlocks, " blocks");
    if (size < 1 || size > kMaxLanes / lanes(static_cast<int>(axis))) {
      reject(name, "must have 1 to ", kMaxLanes, " lanes in the blocks of an axis");
    }
    block_axes_[block_count_] = static_cast<uint8_t>(axis);
    block_sizes_[block_count_++] = static_cast<uint16_t>(size);
    next = letter + 1;
  }

  if (block_count_ == 0 && std::ranges::all_of(axes, is_capital)) return;  // "NHWC"
  for (int i = 0; i < rank_; ++i) {
    const bool blocked = std::count(block_axes_.begin(), block_axes_.begin() + block_count_, order_[i]) > 0;
    if (blocked && !is_capital(axes[i]))
      reject(name, "has a block for '", axes[i], "', which needs a capital");
    if (!blocked && is_capital(axes[i])) reject(name, "has no block for the capital '", axes[i], '\'');
  }
}

int64_t Layout::lanes(int axis) const {
  int64_t lanes = 1;
  for (int block = 0; block < block_count_; ++block) {
    if (block_axes_[block] == axis) lanes *= block_sizes_[block];
  }
  return lanes;
}

bool Layout::is_row_major() const {
  return block_count_ == 0 && std::is_sorted(order_.begin(), order_.begin() + rank_);
}

std::string Layout::name() const {
  std::array<char, kMaxAxes> spelled = letters_;
  std::string blocks;
  for (int block = 0; block < block_count_; ++block) {
    const char letter = letters_[block_axes_[block]];
    spelled[block_axes_[block]] = static_cast<char>(letter - 'a' + 'A');
    blocks += std::to_string(block_sizes_[block]) + letter;
  }
  std::string axes;
  for (int i = 0; i < rank_; ++i) axes += spelled[order_[i]];
  return axes + blocks;
}

bool operator==(const Layout& a, const Layout& b) {
  if (a.rank_ == 0 || b.rank_ == 0) return a.is_row_major() && b.is_row_major();
  return a.rank_ == b.rank_ && a.order_ == b.order_ && a.block_axes_ == b.block_axes_ &&
         a.block_sizes_ == b.block_sizes_;
}

}  // namespace restride
