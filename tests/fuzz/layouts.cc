// Any text as a layout's name: it is refused, or it places each element where the reference does.
#include <optional>

#include "require.h"
#include "restride/restride.h"
#include "support/memory.h"
#include "support/random.h"

namespace restride::test {
namespace {

std::optional<Layout> parse(const std::string& name) {
  try {
    return Layout(name);
  } catch (const Error& error) {
    const std::string message = error.what();
    const bool is_printable = std::ranges::all_of(message, [](char c) { return c >= ' ' && c <= '~'; });
    require(message.starts_with("layout: ") && is_printable, "this message is fit to show: " + message);
    return std::nullopt;
  }
}

void check_placement(const std::string& name, int rank) {
  constexpr int64_t kMaxLanes = 2000;
  Random random(std::hash<std::string>()(name));
  Array array{u16, Shape(rank, 1), {}};
  for (int i = 0; i < 3; ++i) array.shape[random.between(0, rank - 1)] = random.between(1, 9);
  int64_t lanes = 1;
  for (const int64_t extent : reference::PhysicalAxes(name, array.shape).shape()) {
    lanes *= extent;
    if (lanes > kMaxLanes) return;
  }
  array.bytes.resize(array.size() * u16.size());
  random.fill(array.bytes);

  Image expected(u16, array.shape, {.layout = name});
  expected.write(array);
  Bytes placed(expected.bytes().size(), Image::kPoison);
  const View out(static_cast<void*>(placed.data()), expected.desc());
  require(out.desc.byte_size() == std::ssize(placed), out.desc.to_string() + " has the reference's size");
  copy(ConstView(static_cast<const void*>(array.bytes.data()), TensorDesc(u16, array.shape)), out);
  require(placed == expected.bytes(), out.desc.to_string() + " has the reference's order");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string name(data, data + size);
  const std::optional<Layout> layout = parse(name);
  if (!layout) return 0;
  const Layout again(layout->name());
  require(again == *layout && again.name() == layout->name(), layout->name() + " names the same layout");
  check_placement(name, layout->rank());
  return 0;
}

}  // namespace restride::test
