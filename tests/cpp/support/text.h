// Arguments as text, close enough to C++ that a failing chain can be pasted into a test.
#pragma once

#include <string>
#include <vector>

#include "reference/array.h"
#include "restride/ops.h"

namespace restride::test {

std::string text(int64_t number);
std::string text(DType dtype);
std::string text(const reference::Bytes& bytes);
std::string text(const Index& index);
std::string text(PadWidth width);
std::string text(PadMode mode);
std::string text(DepthOrder order);
inline std::string text(const std::string& verbatim) { return verbatim; }

template <class T>
std::string text(const std::vector<T>& items) {
  std::string list;
  for (const T& item : items) list += (list.empty() ? "" : ", ") + text(item);
  return "{" + list + "}";
}

/// The arguments of a call, separated by commas.
template <class First, class... Rest>
std::string arguments(const First& first, const Rest&... rest) {
  return (text(first) + ... + (", " + text(rest)));
}

}  // namespace restride::test
