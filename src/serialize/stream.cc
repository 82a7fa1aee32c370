#include "serialize/stream.h"

#include "restride/serialize.h"
#include "serialize/format.h"
#include "tensor/fail.h"

namespace restride::format {
namespace {

std::string little_endian(uint64_t value, size_t size) {
  std::string bytes;
  for (size_t i = 0; i < size; ++i) bytes += static_cast<char>(value >> 8 * i);
  return bytes;
}

constexpr size_t kVersionBytes = 2;
constexpr size_t kHeaderBytes = kMagic.size() + kVersionBytes;

}  // namespace

Writer::Writer() : bytes_(std::string(kMagic) + little_endian(kPlanFormatVersion, kVersionBytes)) {}

// Zigzag, then seven bits to a byte.
void Writer::integer(int64_t value) {
  uint64_t bits = static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
  for (; bits >= 0x80; bits >>= 7) bytes_ += static_cast<char>(bits | 0x80);
  bytes_ += static_cast<char>(bits);
}

void Writer::integers(Ints values) {
  integer(std::ssize(values));
  for (const int64_t value : values) integer(value);
}

void Writer::string(std::string_view bytes) {
  integer(std::ssize(bytes));
  bytes_ += bytes;
}

void Writer::dtype(DType type) {
  integer(std::ranges::find(kTypes, type.code()) - kTypes);
  if (type.code() != TypeCode::opaque) return;
  integer(type.size());
  integer(type.tag());
}

void Writer::desc(const TensorDesc& value) {
  dtype(value.dtype());
  integers(value.shape());
  layout(value.layout());
  integers(value.physical_strides());
}

std::string Writer::finish() && {
  bytes_ += little_endian(checksum(bytes_), kChecksumBytes);
  return std::move(bytes_);
}

Reader::Reader(std::string_view bytes) : offset_(kHeaderBytes) {
  if (!bytes.starts_with(kMagic)) fail("deserialize", "these ", bytes.size(), " bytes are not a stored plan");
  if (bytes.size() < kHeaderBytes + kChecksumBytes)
    fail("deserialize", "the plan is damaged: it ends after ", bytes.size(), " bytes");
  const int version =
      static_cast<uint8_t>(bytes[kMagic.size()]) | static_cast<uint8_t>(bytes[kMagic.size() + 1]) << 8;
  if (version < 1 || version > kPlanFormatVersion) {
    fail("deserialize", "the plan has format version ", version, ", but this release reads versions 1 to ",
         kPlanFormatVersion, "; upgrade restride");
  }
  bytes_ = bytes.substr(0, bytes.size() - kChecksumBytes);
  if (!bytes.ends_with(little_endian(checksum(bytes_), kChecksumBytes)))
    fail("deserialize", "the plan is damaged: its checksum does not match its ", bytes.size(), " bytes");
}

int64_t Reader::integer() {
  uint64_t bits = 0;
  for (int shift = 0;; shift += 7) {
    if (is_at_end()) fail("integer", "the bytes end inside it");
    const uint64_t byte = static_cast<uint8_t>(bytes_[offset_++]);
    if (shift == 63 && byte > 1) fail("integer", "it has more than 64 bits");
    bits |= (byte & 0x7f) << shift;
    if (byte < 0x80) return static_cast<int64_t>(bits >> 1 ^ (0 - (bits & 1)));
  }
}

size_t Reader::index(std::string_view what, size_t end) {
  const int64_t value = integer();
  if (static_cast<uint64_t>(value) >= end) fail(what, value, " is not in [0, ", end, ')');
  return value;
}

size_t Reader::count() {
  const int64_t value = integer();
  const size_t left = bytes_.size() - offset_;
  if (static_cast<uint64_t>(value) > left) fail("count", value, " items cannot follow in ", left, " bytes");
  return value;
}

Dims Reader::integers() {
  Dims values(count());
  for (int64_t& value : values) value = integer();
  return values;
}

std::string_view Reader::string() {
  const size_t size = count();
  offset_ += size;
  return bytes_.substr(offset_ - size, size);
}

DType Reader::dtype() {
  const TypeCode code = kTypes[index("type", std::size(kTypes))];
  if (code != TypeCode::opaque) return code;
  const int64_t size = integer();
  return DType::opaque(size, index("tag", size_t{UINT32_MAX} + 1));
}

Layout Reader::layout() {
  const std::string_view name = string();
  return name.empty() ? Layout() : Layout(name);
}

TensorDesc Reader::desc() {
  const DType type = dtype();
  const Dims shape = integers();
  const Layout order = layout();
  return TensorDesc::strided(type, shape, order, integers());
}

}  // namespace restride::format
