#include "restride/dtype.h"

#include <limits>

#include "tensor/fail.h"

namespace restride {

DType DType::opaque(int64_t size, uint32_t tag) {
  if (size < 1 || size > std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::type, "dtype", "an element of ", size, " bytes is not between 1 byte and 2 GiB");
  }
  return {TypeCode::opaque, static_cast<int32_t>(size), tag};
}

std::string DType::name() const {
  static constexpr const char* kNames[] = {"bool",     "int8",    "int16",   "int32",     "int64",
                                           "uint8",    "uint16",  "uint32",  "uint64",    "float16",
                                           "bfloat16", "float32", "float64", "complex64", "complex128"};
  if (code_ != TypeCode::opaque) return kNames[static_cast<int>(code_)];
  return tag_ == 0 ? text("opaque", size_) : text("opaque", size_, '#', tag_);
}

}  // namespace restride
