#include "support/text.h"

#include <array>
#include <ranges>

namespace restride::test {

std::string text(int64_t number) { return std::to_string(number); }

std::string text(DType dtype) {
  constexpr std::array kNames = {"boolean", "i8",  "i16",  "i32", "i64", "u8",  "u16", "u32",
                                 "u64",     "f16", "bf16", "f32", "f64", "c64", "c128"};
  if (dtype.code() == TypeCode::opaque) return "DType::opaque(" + text(dtype.size()) + ")";
  return kNames.at(static_cast<size_t>(dtype.code()));
}

std::string text(const reference::Bytes& bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits = "0x";
  for (const uint8_t byte : bytes | std::views::reverse) digits += {kDigits[byte / 16], kDigits[byte % 16]};
  return digits;
}

std::string text(const Index& index) {
  if (const auto* position = std::get_if<int64_t>(&index)) return text(*position);
  if (const auto* range = std::get_if<Range>(&index)) {
    const auto bound = [](std::optional<int64_t> value) { return value ? text(*value) : "{}"; };
    return "Range{" + arguments(bound(range->start), bound(range->stop), range->step) + "}";
  }
  return std::holds_alternative<NewAxis>(index) ? "NewAxis{}" : "Ellipsis{}";
}

std::string text(PadWidth width) { return "{" + arguments(width.before, width.after) + "}"; }

std::string text(PadMode mode) {
  constexpr std::array kNames = {"constant", "edge", "reflect", "symmetric", "wrap"};
  return std::string("PadMode::") + kNames.at(static_cast<size_t>(mode));
}

std::string text(DepthOrder order) {
  return order == DepthOrder::dcr ? "DepthOrder::dcr" : "DepthOrder::crd";
}

}  // namespace restride::test
