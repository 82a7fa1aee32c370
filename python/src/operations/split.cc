#include "operations/call.h"

namespace restride::python {
namespace {

Results split_evenly_or_at(const Value& x, const Argument& sections, int64_t axis) {
  return sections.is_sequence() ? split_at(x, sections.to_ints(), axis) : split(x, sections.to_int(), axis);
}

Results apply_split(Call& call) {
  const auto [x, sections, axis, sizes] = call.arguments<4>();
  if (sections.given() == sizes.given())
    fail(ErrorKind::type, call.name(), {"give either indices_or_sections or sizes"});
  const Value input = call.input(x);
  call.order().keep_channels_last();
  if (sizes.given()) return split_sizes(input, sizes.to_ints(), axis.to_int(0));
  return split_evenly_or_at(input, sections, axis.to_int(0));
}

Results apply_array_split(Call& call) {
  const auto [x, sections, axis] = call.arguments<3>();
  const Value input = call.input(x);
  call.order().keep_channels_last();
  if (sections.is_sequence()) return split_at(input, sections.to_ints(), axis.to_int(0));
  return array_split(input, sections.to_int(), axis.to_int(0));
}

/// `vsplit`, `hsplit` and `dsplit`.
template <int kAxis>
Results apply_split_along(Call& call) {
  const auto [x, sections] = call.arguments<2>();
  const Value input = call.input(x);
  if (kAxis == 0 && input.rank() < 2)
    fail(ErrorKind::value, call.name(), {"shape ", describe(input.shape()), " has too few axes"});
  return split_evenly_or_at(input, sections, kAxis == 1 && input.rank() == 1 ? 0 : kAxis);
}

Results apply_unstack(Call& call) {
  const auto [x, axis] = call.arguments<2>();
  const Value input = moveaxis(call.input(x), {axis.to_int(0)}, {0});
  if (input.shape()[0] > kMaxParts)
    fail(ErrorKind::value, call.name(),
         {"the number of parts exceeds the limit of ", std::to_string(kMaxParts)});
  std::vector<Value> parts;
  parts.reserve(input.shape()[0]);
  for (int64_t i = 0; i < input.shape()[0]; ++i) parts.push_back(index(input, {i}));
  return parts;
}

}  // namespace

constinit const Operation kSplit{
    "split(ary, indices_or_sections=None, axis=0, *, sizes=None, out=None)",
    "Cuts an axis into equal parts, at indices, or into parts of the given sizes, of which one may be -1.",
    Aliasing::view, apply_split};
constinit const Operation kArraySplit{"array_split(ary, indices_or_sections, axis=0, *, out=None)",
                                      "Like split, but the parts may differ in length by one.",
                                      Aliasing::view, apply_array_split};
constinit const Operation kVSplit{"vsplit(ary, indices_or_sections)", nullptr, Aliasing::view,
                                  apply_split_along<0>};
constinit const Operation kHSplit{"hsplit(ary, indices_or_sections)", nullptr, Aliasing::view,
                                  apply_split_along<1>};
constinit const Operation kDSplit{"dsplit(ary, indices_or_sections)", nullptr, Aliasing::view,
                                  apply_split_along<2>};
constinit const Operation kUnstack{"unstack(x, /, *, axis=0)", nullptr, Aliasing::view, apply_unstack};

}  // namespace restride::python
