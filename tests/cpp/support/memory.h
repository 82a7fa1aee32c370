// Tensors in real memory, placed so that a stray access shows.
#pragma once

#include <memory>
#include <string>

#include "reference/layout.h"
#include "restride/tensor.h"

namespace restride::test {

using reference::Array;
using reference::Bytes;
using reference::Shape;

/// Whole pages of zeros, between two pages that fault when touched.
class GuardedPages {
 public:
  explicit GuardedPages(size_t at_least);
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;
  ~GuardedPages();

  uint8_t* begin() const { return begin_; }
  uint8_t* end() const { return begin_ + size_; }
  size_t size() const { return size_; }
  void make_read_only() const;

 private:
  size_t size_;
  uint8_t* begin_ = nullptr;
};

/// How a tensor lies in memory. By default it is dense, row-major and aligned to a page.
struct Storage {
  std::string layout = {};
  /// In bytes, for each physical axis. Empty for a dense tensor.
  Shape strides = {};
  /// The distance in bytes from a page boundary to the tensor's lowest byte.
  int64_t shift = 0;
};

/// Where in its pages a tensor is put: at `Storage::shift`, or touching the guard page on one side.
enum class Position { shifted, front, back };

/// The memory from a tensor's lowest byte to its highest, with the gaps between its elements.
class Image {
 public:
  /// What an output holds before a run, and outside its elements afterwards too.
  static constexpr uint8_t kPoison = 0xcd;

  /// All poison.
  Image(DType dtype, Shape shape, Storage storage);

  Bytes& bytes() { return bytes_; }
  const Bytes& bytes() const { return bytes_; }
  const Storage& storage() const { return storage_; }
  /// The position in `bytes()` of the element whose indices are all 0.
  int64_t origin() const { return origin_; }
  TensorDesc desc() const;

  Array read() const;
  /// Also zeroes the unused lanes of blocks.
  void write(const Array& array);

  /// Calls `visit(index, position in bytes())` for each element and each unused lane.
  void for_each_lane(const std::function<void(const Shape&, int64_t)>& visit) const;

 private:
  DType dtype_;
  Shape shape_;
  Storage storage_;
  reference::PhysicalAxes axes_;
  Shape strides_;
  int64_t origin_ = 0;
  Bytes bytes_;
};

/// Room for an image in guarded pages. The image must outlive it.
class Placed {
 public:
  Placed(const Image& image, Position position);

  View view() const { return {lowest_ + image_->origin(), image_->desc()}; }
  /// Copies the image in, and makes any later write fault.
  void load_read_only() const;
  void poison() const;
  /// Empty if the pages hold the image amid poison; else a description of the first difference.
  /// With `any_nan`, the NaNs of a float type count as equal.
  std::string difference(bool any_nan) const;

 private:
  const Image* image_;
  std::unique_ptr<GuardedPages> pages_;
  uint8_t* lowest_;
};

}  // namespace restride::test
