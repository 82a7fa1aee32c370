#include "restride/tensor.h"

#include "tensor/shape.h"

namespace restride {
namespace {

bool same_steps(const Dims& extents, const Dims& a, const Dims& b) {
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i] > 1 && a[i] != b[i]) return false;
  }
  return true;
}

ByteRange checked_range(Ints extents, Ints strides, int64_t element_size) {
  ByteRange range{0, element_size};
  for (size_t i = 0; i < extents.size(); ++i) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(extents[i] - 1, strides[i], &reach) || reach > kMaxBytes - range.size() ||
        reach < range.size() - kMaxBytes) {
      fail("tensor", "shape ", extents, " with strides ", strides, " spans more than 2^60 bytes");
    }
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

}  // namespace

TensorDesc::TensorDesc(DType dtype, Ints shape, const Layout& layout)
    : TensorDesc(dtype, shape, layout, nullptr) {}

TensorDesc TensorDesc::strided(DType dtype, Ints shape, Ints strides) { return {dtype, shape, {}, &strides}; }

TensorDesc TensorDesc::strided(DType dtype, Ints shape, const Layout& layout, Ints physical_strides) {
  return {dtype, shape, layout, &physical_strides};
}

TensorDesc::TensorDesc(DType dtype, Ints shape, const Layout& layout, const Ints* physical_strides)
    : dtype_(dtype), layout_(layout), shape_(shape), size_(checked_size("tensor", shape, dtype)) {
  Dims physical;
  Ints extents = shape;
  byte_size_ = size_ * dtype.size();
  if (layout.rank() != 0) {
    check_layout_fits("tensor", layout, shape);
    physical = physical_shape();
    extents = physical;
    byte_size_ = checked_size("tensor", extents, dtype) * dtype.size();
  }

  if (physical_strides == nullptr) {
    strides_ = row_major_strides(extents, dtype.size());
    range_.end = byte_size_;
  } else {
    if (physical_strides->size() != extents.size()) {
      fail("tensor", "strides ", *physical_strides, " do not match the axes in memory, ", extents);
    }
    strides_.append(*physical_strides);
    if (size_ != 0) range_ = checked_range(extents, strides_, dtype.size());
  }

  if (layout.rank() != 0) {
    const Dims in_memory_order = strides_;
    for (int i = 0; i < rank(); ++i) strides_[layout.axis_at(i)] = in_memory_order[i];
  }
}

Dims TensorDesc::physical_shape() const {
  Dims extents;
  for (int i = 0; i < rank(); ++i) {
    const int axis = layout_.axis_at(i);
    extents.push_back(layout_.block_count() == 0 ? shape_[axis]
                                                 : ceil_div(shape_[axis], layout_.lanes(axis)));
  }
  for (int block = 0; block < layout_.block_count(); ++block) extents.push_back(layout_.block_size(block));
  return extents;
}

Dims TensorDesc::physical_strides() const {
  Dims strides = strides_;
  for (int i = 0; i < layout_.rank(); ++i) strides[i] = strides_[layout_.axis_at(i)];
  return strides;
}

bool TensorDesc::is_dense() const {
  const Dims extents = physical_shape();
  return size_ == 0 || same_steps(extents, physical_strides(), row_major_strides(extents, dtype_.size()));
}

std::optional<TensorDesc> TensorDesc::reshaped(Ints shape) const {
  const Dims target = resolve_reshape(shape_, shape);
  if (target == shape_) return *this;
  if (size_ == 0) return TensorDesc(dtype_, target);
  if (layout_.block_count() != 0) return std::nullopt;

  // From the inside out, each new axis takes its elements from one evenly spaced stretch of old axes.
  Dims strides(target.size());
  int axis = rank();
  int64_t available = 1;
  int64_t stride = dtype_.size();
  for (size_t i = target.size(); i-- > 0;) {
    while (available % target[i] != 0) {
      if (shape_[--axis] == 1) continue;
      if (available == 1) stride = strides_[axis];
      if (strides_[axis] != stride * available) return std::nullopt;
      available *= shape_[axis];
    }
    strides[i] = stride;
    stride *= target[i];
    available /= target[i];
  }
  return strided(dtype_, target, strides);
}

std::string TensorDesc::to_string() const {
  std::string result = text(dtype_, ' ', shape_);
  if (!layout_.is_row_major()) result += ' ' + layout_.name();
  if (!is_dense()) result += text(" with strides ", physical_strides());
  return result;
}

bool operator==(const TensorDesc& a, const TensorDesc& b) {
  if (a.dtype_ != b.dtype_ || a.shape_ != b.shape_) return false;
  if (a.size_ == 0) return true;
  if (a.layout_.block_count() == 0 && b.layout_.block_count() == 0) {
    return same_steps(a.shape_, a.strides_, b.strides_);
  }
  return a.layout_ == b.layout_ && same_steps(a.physical_shape(), a.physical_strides(), b.physical_strides());
}

}  // namespace restride
