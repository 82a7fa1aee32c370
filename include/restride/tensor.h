#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "restride/device.h"
#include "restride/dtype.h"
#include "restride/layout.h"
#include "restride/small_vector.h"
#include "restride/span.h"

namespace restride {

inline constexpr int kMaxRank = 64;

/// Offsets in bytes from a tensor's data pointer; `begin` is negative if a stride is.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t size() const { return end - begin; }
};

/// Everything about a tensor but its address. Strides count bytes. Sizes that overflow are refused here.
class RESTRIDE_API TensorDesc {
 public:
  /// A dense tensor. `shape` is logical: (N, C, H, W) in "nhwc" and "nChw16c" too.
  TensorDesc(DType dtype, Ints shape, const Layout& layout = {});

  /// Any strided view: strides may be negative, zero, or no multiple of the element size.
  static TensorDesc strided(DType dtype, Ints shape, Ints strides);
  /// A view in a layout, with a stride for each axis of `physical_shape()`.
  static TensorDesc strided(DType dtype, Ints shape, const Layout& layout, Ints physical_strides);

  DType dtype() const { return dtype_; }
  const Dims& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  const Layout& layout() const { return layout_; }
  /// One stride for each logical axis (from block to block, if it is blocked), then one for each block.
  const Dims& strides() const { return strides_; }

  /// The axes as they lie in memory: (N, ceil(C / 16), H, W, 16) for "nChw16c".
  Dims physical_shape() const;
  Dims physical_strides() const;

  /// Logical elements.
  int64_t size() const { return size_; }
  /// The bytes that a dense buffer needs, unused lanes of blocks included.
  int64_t byte_size() const { return byte_size_; }
  /// From the lowest byte of any element to the highest.
  ByteRange byte_range() const { return range_; }
  /// Whether the elements fill `byte_size()` bytes in the order of the layout.
  bool is_dense() const;

  /// The same memory under another shape (one extent may be -1), or nothing if that needs a copy.
  std::optional<TensorDesc> reshaped(Ints shape) const;

  /// "float32 (1, 17, 9, 5) nChw8c", with the strides unless it is dense.
  std::string to_string() const;

  /// Equal descriptors address the same bytes: strides that are never stepped along do not count.
  friend RESTRIDE_API bool operator==(const TensorDesc& a, const TensorDesc& b);

 private:
  TensorDesc(DType dtype, Ints shape, const Layout& layout, const Ints* physical_strides);

  DType dtype_;
  Layout layout_;
  Dims shape_;
  Dims strides_;
  int64_t size_ = 0;
  int64_t byte_size_ = 0;
  ByteRange range_;
};

/// A tensor in memory that the caller owns. `data` addresses the element whose indices are all 0.
template <class Void>
struct BasicView {
  Void* data;
  TensorDesc desc;
  Device device;

  BasicView(Void* address, TensorDesc description, Device where = {})
      : data(address), desc(std::move(description)), device(where) {}

  /// A dense tensor whose type is that of the pointer.
  template <class T>
  BasicView(T* address, Ints shape, const Layout& layout = {})
      : data(address), desc(DType::of<std::remove_const_t<T>>(), shape, layout) {}

  template <class Other, class = std::enable_if_t<std::is_convertible_v<Other*, Void*>>>
  BasicView(const BasicView<Other>& other) : data(other.data), desc(other.desc), device(other.device) {}

  /// The same view, of memory that lies on `where`: `View(pointer, {4, 3}).on(Device::cuda())`.
  BasicView on(Device where) const { return {data, desc, where}; }
};

using View = BasicView<void>;
using ConstView = BasicView<const void>;

}  // namespace restride
