// The encoding of integers, strings and descriptors, and the envelope around them.
#pragma once

#include <string>
#include <string_view>

#include "restride/tensor.h"

namespace restride::format {

class Writer {
 public:
  /// Starts with the magic bytes and the version.
  Writer();

  void integer(int64_t value);
  void integers(Ints values);
  void string(std::string_view bytes);
  void dtype(DType type);
  void layout(const Layout& value) { string(value.name()); }
  void desc(const TensorDesc& value);

  /// Ends with the checksum.
  std::string finish() &&;

 private:
  std::string bytes_;
};

/// Never reads past the end, and never believes a count that the remaining bytes could not fill.
class Reader {
 public:
  /// Checks the magic bytes, the version and the checksum.
  explicit Reader(std::string_view bytes);

  int64_t integer();
  /// An integer in [0, end).
  size_t index(std::string_view what, size_t end);
  /// The number of items that follow.
  size_t count();
  Dims integers();
  std::string_view string();
  DType dtype();
  Layout layout();
  TensorDesc desc();

  size_t offset() const { return offset_; }
  bool is_at_end() const { return offset_ == bytes_.size(); }

 private:
  std::string_view bytes_;
  size_t offset_ = 0;
};

}  // namespace restride::format
