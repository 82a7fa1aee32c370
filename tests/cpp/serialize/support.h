#pragma once

#include <fstream>
#include <sstream>

#include "support/check.h"

namespace restride::test {

inline std::string read_sample(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(SAMPLES "/" + name, std::ios::binary).rdbuf();
  return bytes.str();
}

inline Twins leaves_of(const Twins& results) {
  Twins leaves = steps_of(results);
  std::erase_if(leaves, [](const Twin& step) { return !step->image; });
  return leaves;
}

inline std::vector<Value> to_values(const Twins& twins) {
  std::vector<Value> values;
  for (const Twin& twin : twins) values.push_back(twin->value);
  return values;
}

}  // namespace restride::test
