// Writes stored plans from the manual's description of the format, and runs plans of unknown origin.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "restride/plan.h"
#include "support/memory.h"

namespace restride::test {

inline constexpr std::string_view kPlanHeader("restride plan\n\1\0", 16);
inline constexpr size_t kPlanChecksumBytes = 8;

std::string encoded(int64_t integer);
/// With its checksum.
std::string sealed(std::string bytes);

/// Runs a plan on fixed noise, with each tensor against a guard page, and returns the elements of its
/// outputs. These start out different at the front and at the back. Returns nothing if the tensors are too
/// large.
std::optional<Bytes> run_guarded(const Plan& plan, Position position);

}  // namespace restride::test
