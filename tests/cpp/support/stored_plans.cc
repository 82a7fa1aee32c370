#include "support/stored_plans.h"

#include <deque>

#include "restride/eager.h"
#include "support/random.h"

namespace restride::test {

std::string encoded(int64_t integer) {
  std::string bytes;
  uint64_t bits = integer < 0 ? ~(static_cast<uint64_t>(integer) << 1) : static_cast<uint64_t>(integer) << 1;
  for (; bits > 127; bits >>= 7) bytes += static_cast<char>(bits % 128 + 128);
  return bytes + static_cast<char>(bits);
}

std::string sealed(std::string bytes) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3U;
  for (size_t i = 0; i < kPlanChecksumBytes; ++i) bytes += static_cast<char>(hash >> 8 * i);
  return bytes;
}

std::optional<Bytes> run_guarded(const Plan& plan, Position position) {
  constexpr int64_t kMaxBytes = 1 << 20;
  const auto is_large = [](const TensorDesc& desc) { return desc.byte_range().size() > kMaxBytes; };
  if (std::ranges::any_of(plan.inputs(), is_large) || std::ranges::any_of(plan.outputs(), is_large) ||
      plan.workspace_size() > kMaxBytes) {
    return std::nullopt;
  }

  std::deque<GuardedPages> pages;
  const auto place = [&](const TensorDesc& desc, const Bytes& content) {
    const GuardedPages& memory = pages.emplace_back(content.size());
    uint8_t* const lowest = position == Position::back ? memory.end() - content.size() : memory.begin();
    std::ranges::copy(content, lowest);
    return View(static_cast<void*>(lowest - desc.byte_range().begin), desc);
  };
  std::vector<ConstView> inputs;
  for (const TensorDesc& desc : plan.inputs()) {
    Bytes noise(desc.byte_range().size());
    Random(inputs.size()).fill(noise);
    inputs.emplace_back(place(desc, noise));
  }
  std::vector<View> outputs;
  for (const TensorDesc& desc : plan.outputs())
    outputs.push_back(place(desc, Bytes(desc.byte_range().size(), static_cast<uint8_t>(position))));
  plan.run_checked(inputs, outputs);

  Bytes elements;
  for (const View& output : outputs) {
    if (output.desc.size() == 0) continue;
    const TensorDesc dense(output.desc.dtype(), output.desc.shape());
    elements.resize(elements.size() + dense.byte_size());
    copy(output, View(static_cast<void*>(&*(elements.end() - dense.byte_size())), dense));
  }
  return elements;
}

}  // namespace restride::test
