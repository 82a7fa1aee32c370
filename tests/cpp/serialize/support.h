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

}  // namespace restride::test
