// Errors read "operation: what is wrong, with the values".
#pragma once

#include <sstream>
#include <string_view>

#include "restride/dtype.h"
#include "restride/error.h"
#include "restride/small_vector.h"
#include "restride/span.h"

namespace restride {

/// Prints as a Python tuple.
inline std::ostream& operator<<(std::ostream& out, Ints values) {
  out << '(';
  for (size_t i = 0; i < values.size(); ++i) out << (i == 0 ? "" : ", ") << values[i];
  return out << (values.size() == 1 ? ",)" : ")");
}
inline std::ostream& operator<<(std::ostream& out, const Dims& values) { return out << Ints(values); }
inline std::ostream& operator<<(std::ostream& out, DType type) { return out << type.name(); }

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);  // or a failed allocation would only cut the text short
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

/// "1 piece", "3 pieces".
inline std::string counted(size_t count, std::string_view one, std::string_view many) {
  return text(count, ' ', count == 1 ? one : many);
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, std::string_view operation,
                                                 const Parts&... parts) {
  throw Error(kind, text(operation, ": ", parts...));
}

template <class... Parts>
[[noreturn]] void fail(std::string_view operation, const Parts&... parts) {
  fail(ErrorKind::value, operation, parts...);
}

}  // namespace restride
