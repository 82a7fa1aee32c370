#include "operations/unplanned_join.h"

#include "fusing/lazy.h"
#include "repeats/array_form.h"
#include "restride/join.h"

namespace restride::python {
namespace {

constexpr int64_t kTooMany = int64_t{1} << 30;

/// At most `kTooMany`, so that nothing overflows, whatever the extents of an empty array.
int64_t capped_product(int64_t factor, Ints extents) {
  return std::ranges::fold_left(extents, std::min(factor, kTooMany), [](int64_t product, int64_t extent) {
    return std::min(product * std::min(extent, kTooMany), kTooMany);
  });
}

/// Collects arrays that are alike but for their extents on the axis.
class DenseInputs {
 public:
  DenseInputs(Joining joining, int64_t axis) : is_stack_(joining == Joining::stack), axis_(axis) {}

  /// False if they are not such arrays, or if the result is empty.
  bool collect(std::span<PyObject* const> arrays) {
    parts_.reserve(arrays.size());
    return std::ranges::all_of(arrays, [&](PyObject* array) { return add(array); }) && row_bytes_ != 0 &&
           rows_ != 0;
  }

  bool are_too_small_to_plan() const {
    return is_quicker_to_join(std::ssize(parts_), rows_, rows_ * row_bytes_);
  }

  Dims result_shape() const {
    const Ints each = shape_;
    Dims shape(each.first(axis_));
    shape.push_back(joined_extent_);
    shape.append(each.subspan(is_stack_ ? axis_ : axis_ + 1));
    return shape;
  }

  void write(const View& out) const { join(parts_, rows_, out); }

 private:
  bool add(PyObject* array) {
    const bool is_numpy = PyArray_CheckExact(array);
    if (is_numpy ? !PyArray_ISNOTSWAPPED(as_ndarray(array)) : Lazy::from(array) != nullptr) return false;
    const std::optional<ArrayForm> form = ArrayForm::of(array, describer_);
    if (!form || (parts_.empty() && !start(*form)) || !is_like_the_first(*form)) return false;
    if (is_numpy ? !PyArray_IS_C_CONTIGUOUS(as_ndarray(array)) : !is_dense_tensor(*form)) return false;

    const int64_t row_bytes = capped_product(form->element_size, form->shape.subspan(axis_));
    parts_.push_back({form->data, row_bytes});
    joined_extent_ += is_stack_ ? 1 : std::min(form->shape[axis_], kTooMany);
    row_bytes_ += row_bytes;
    return row_bytes_ < kTooMany;
  }

  bool start(const ArrayForm& first) {
    const int64_t rank = std::ssize(first.shape) + (is_stack_ ? 1 : 0);
    if (axis_ < -rank || axis_ >= rank || rank > kMaxRank) return false;
    if (axis_ < 0) axis_ += rank;
    std::tie(kind_, type_, shape_) = std::tuple(first.kind, first.type, Dims(first.shape));
    rows_ = capped_product(1, first.shape.first(axis_));
    return rows_ < kTooMany;
  }

  bool is_like_the_first(const ArrayForm& form) const {
    bool is_alike = form.kind == kind_ && form.type == type_ && form.shape.size() == shape_.size();
    for (int64_t axis = 0; is_alike && axis < std::ssize(shape_); ++axis)
      is_alike = form.shape[axis] == shape_[axis] || (axis == axis_ && !is_stack_);
    return is_alike;
  }

  /// Channels-last strides would decide the result's, even where they are row-major too.
  static bool is_dense_tensor(const ArrayForm& form) {
    for (size_t axis = 0; axis < form.shape.size(); ++axis) {
      if (form.shape[axis] != 1 && form.strides[axis] != capped_product(1, form.shape.subspan(axis + 1)))
        return false;
    }
    return !is_channels_last(form.shape, form.strides);
  }

  bool is_stack_;
  int64_t axis_;
  QuickDescriber describer_;
  // Of the first array.
  const Kind* kind_ = nullptr;
  int64_t type_ = 0;
  Dims shape_;

  SmallVector<DenseRows, 16> parts_;
  int64_t rows_ = 0;
  int64_t row_bytes_ = 0;
  int64_t joined_extent_ = 0;
};

}  // namespace

nb::object join_unplanned(Call& call, Joining joining, const Argument& arrays, const Argument& axis) {
  const bool is_plain_axis = !axis.object() || PyLong_CheckExact(axis.object().ptr());
  if (!call.can_run_unplanned() || !is_plain_axis || !is_list_or_tuple(arrays.object())) return {};
  const nb::object tuple = arrays.to_tuple();
  DenseInputs inputs(joining, axis.to_int(0));
  if (!inputs.collect(items_of(tuple)) || !inputs.are_too_small_to_plan()) return {};
  const Value first = call.input(arrays.item(items_of(tuple)[0]));
  return call.run_unplanned(first, inputs.result_shape(), [&](const View& out) { inputs.write(out); });
}

}  // namespace restride::python
