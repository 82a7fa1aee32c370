#include "graph/ports.h"

#include <algorithm>

namespace restride::python {
namespace {

Stride to_stride(const Argument& rule) {
  if (!rule.is_sequence()) {
    if (rule.object().equal(nb::str("any"))) return Stride::any();
    if (rule.object().equal(nb::str("compact"))) return Stride::compact();
  } else if (const nb::object pair = rule.to_tuple(); nb::len(pair) == 2) {
    const nb::handle name = items_of(pair)[0];
    const Argument bytes = rule.item(items_of(pair)[1]);
    if (name.equal(nb::str("aligned"))) return Stride::aligned(bytes.to_int());
    if (name.equal(nb::str("fixed"))) return Stride::fixed(bytes.to_int());
  }
  rule.reject(ErrorKind::value, "made of 'any', 'compact', ('aligned', bytes) and ('fixed', bytes)");
}

std::vector<Stride> to_strides(const Argument& rules) {
  if (!rules.is_sequence()) {
    if (rules.to_text() == "compact") return {};
    if (rules.to_text() == "inner") return Port::inner().strides;
    if (rules.to_text() == "any") return Port::any().strides;
    rules.reject(ErrorKind::value, "'compact', 'inner', 'any' or a list of rules");
  }
  std::vector<Stride> strides;
  for (const nb::handle rule : rules.to_tuple()) strides.push_back(to_stride(rules.item(rule)));
  return strides;
}

}  // namespace

Layout to_layout(const Argument& layout) {
  const std::string_view name = layout.to_text("");
  return name.empty() ? Layout() : on_behalf_of(layout.operation(), [&] { return Layout(name); });
}

Port to_port(const Argument& port) {
  const auto field = [&](const char* name) { return Field(port.object(), port.operation(), name); };
  if (!nb::hasattr(port.object(), "alignment")) port.reject(ErrorKind::type, "a Port");
  return {to_layout(*field("layout")), to_strides(*field("strides")), field("alignment")->to_int()};
}

KernelOutput to_kernel_output(const Argument& output, DType dtype) {
  const auto field = [&](const char* name) { return Field(output.object(), output.operation(), name); };
  KernelOutput result{dtype, field("shape")->to_ints(), to_port(*field("port"))};
  if (const Field in_place = field("in_place"); in_place->given()) {
    result.in_place = static_cast<int>(std::clamp<int64_t>(in_place->to_int(), INT32_MIN, INT32_MAX));
  }
  result.prefers_fast = field("prefers_fast")->to_bool(false);
  result.name = field("name")->to_text("");
  return result;
}

Scratch to_scratch(const Argument& scratch) {
  const auto field = [&](const char* name) { return Field(scratch.object(), scratch.operation(), name); };
  if (!scratch.given()) return {};
  if (!nb::hasattr(scratch.object(), "prefers_fast")) return {scratch.to_int()};
  return {field("bytes")->to_int(), field("alignment")->to_int(), field("prefers_fast")->to_bool(false)};
}

Tags to_tags(const Argument& tags) {
  Tags result;
  if (!tags.given()) return result;
  if (!nb::hasattr(tags.object(), "items")) tags.reject(ErrorKind::type, "a mapping");
  for (const nb::handle entry : tags.object().attr("items")()) {
    result.emplace(text_of(nb::str(nb::object(entry[0]))), text_of(nb::str(nb::object(entry[1]))));
  }
  return result;
}

}  // namespace restride::python
