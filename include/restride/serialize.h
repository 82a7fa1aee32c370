// Plans as bytes. They hold operations and no tables, so they open on any machine and in every later release.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "restride/plan.h"

namespace restride {

/// The format that this release writes. It reads this one and all earlier ones.
inline constexpr int kPlanFormatVersion = 1;

/// What a plan is made from: the arguments of its constructor.
struct PlanSource {
  std::vector<Value> inputs;
  std::vector<Value> results;
  std::vector<TensorDesc> outputs = {};

  Plan compile(std::optional<Device> device = {}) const { return {inputs, results, outputs, device}; }
};

/// The elements of captured inputs are stored too, as they are at this moment; they must be in the
/// CPU's memory. The device is not stored.
RESTRIDE_API std::string serialize(const Plan& plan);

/// Checks all that it reads, and throws `Error` if the bytes are damaged or come from a newer release. No
/// bytes can give a plan that leaves its own descriptors. Those come from the bytes too, so compare them with
/// your buffers, as `Plan::run_checked` does. The values own their captured elements.
RESTRIDE_API PlanSource deserialize_source(std::string_view bytes);

/// The same, compiled for this machine's CPU.
inline Plan deserialize(std::string_view bytes) { return deserialize_source(bytes).compile(); }

}  // namespace restride
