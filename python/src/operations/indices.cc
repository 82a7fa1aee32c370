// NumPy's indexing: all of the basic kind, and one list of constant indices.
#include "operations/indices.h"

#include "fusing/lazy.h"
#include "restride/gather.h"

namespace restride::python {
namespace {

/// A bound of a slice. Like Python, it clamps what does not fit 64 bits.
std::optional<int64_t> to_bound(PyObject* bound) {
  if (bound == Py_None) return std::nullopt;
  const Py_ssize_t value = PyNumber_AsSsize_t(bound, nullptr);
  if (value == -1 && PyErr_Occurred()) throw nb::python_error();
  return value;
}

/// Nothing for an advanced index.
std::optional<Index> to_basic_index(const Argument& key) {
  PyObject* object = key.object().ptr();
  if (PySlice_Check(object)) {
    const auto* slice = reinterpret_cast<PySliceObject*>(object);
    return Range{to_bound(slice->start), to_bound(slice->stop), to_bound(slice->step).value_or(1)};
  }
  if (object == Py_None) return NewAxis{};
  if (object == Py_Ellipsis) return Ellipsis{};
  if (PyLong_CheckExact(object) || PyArray_IsScalar(object, Integer)) return key.to_int();
  return std::nullopt;
}

bool is_integer(const Index& item) { return std::holds_alternative<int64_t>(item); }

/// NumPy lays out the axes of a list first, from `first` on in the result, and then the rest in their old
/// order.
Dims order_after_list(Geometry rest, int64_t replaced_axis, int64_t first, int64_t count) {
  rest.shape.erase(replaced_axis);
  rest.strides.erase(replaced_axis);
  Dims order;
  for (int64_t i = 0; i < count; ++i) order.push_back(first + i);
  for (const int64_t axis : order_by_strides({&rest, 1})) order.push_back(axis < first ? axis : axis + count);
  return order;
}

/// Applies `items`, in which a whole range stands at `position` in the place of `list`.
Value index_with_list(Call& call, const Value& x, Span<Index> items, size_t position, const IndexList& list) {
  const Value selected = index(x, items);
  const auto makes_axis = [](const Index& item) { return !is_integer(item); };
  const Span<Index> before = items.first(position), after = items.subspan(position + 1);
  const bool counts_from_end =
      std::ranges::any_of(before, [](const Index& item) { return std::holds_alternative<Ellipsis>(item); });
  const int64_t axis = counts_from_end ? selected.rank() - 1 - std::ranges::count_if(after, makes_axis)
                                       : std::ranges::count_if(before, makes_axis);
  refuse_costly(call, std::ssize(list.values), selected, axis);
  Value taken = take(selected, list.values, list.shape, axis);

  // Next to a list, integers count as lists too. Unless they are all neighbours, the new axes come first.
  const bool stays =
      std::ranges::is_partitioned(before, makes_axis) && std::ranges::is_partitioned(after, is_integer);
  call.order().set(
      order_after_list(call.order().geometry_of(selected), axis, stays ? axis : 0, std::ssize(list.shape)));
  if (stays) return taken;
  Dims source, destination;
  for (int64_t i = 0; i < std::ssize(list.shape); ++i) {
    source.push_back(axis + i);
    destination.push_back(i);
  }
  return moveaxis(taken, source, destination);
}

Results apply_index(Call& call) {
  const auto [x, key] = call.arguments<2>();
  const Value input = call.input(x);
  PyObject* const single = key.object().ptr();
  SmallVector<Index, 8> items;
  std::optional<IndexList> list;
  size_t list_position = 0;
  for (PyObject* object : PyTuple_Check(single) ? items_of(single) : std::span(&single, 1)) {
    const std::optional<Index> item = to_basic_index(key.item(object));
    if (!item) {
      const bool is_list = is_list_or_tuple(object) || PyArray_Check(object) || PyRange_Check(object);
      // Other frameworks have other rules for where the new axes go.
      if (list || call.kind()->framework || !(is_list || Lazy::from(object)))
        key.reject(ErrorKind::type, "basic, with at most one list of integers");
      if (PyArray_Check(object) && PyArray_NDIM(as_ndarray(object)) > 1 && !call.is_planned() &&
          !PyArray_IS_C_CONTIGUOUS(as_ndarray(object))) {
        key.reject(ErrorKind::value, "row-major, as its order may become that of the result");
      }
      list = to_index_list(call, key.item(object));
      list_position = items.size();
    }
    items.push_back(item.value_or(Range{}));
  }
  if (!list) return index(input, items);
  call.set_aliasing(Aliasing::copy);
  return index_with_list(call, input, items, list_position, *list);
}

}  // namespace

std::pair<Value, int64_t> input_and_axis(Call& call, const Argument& x, const Argument& axis) {
  Value input = call.input(x);
  if (!axis.given() || input.rank() == 0) input = flattened(input);
  return {std::move(input), axis.given() ? axis.to_int() : 0};
}

IndexList to_index_list(const Call& call, const Argument& indices) {
  const nb::handle object = indices.object();
  if (PyLong_CheckExact(object.ptr())) return {{indices.to_int()}, {}};
  if (call.is_numpy() && !call.is_planned() && Lazy::from(object))
    fail(ErrorKind::type, call.name(), {"the indices are not constant"});

  const nb::object given = as_array(object, call.name(), indices.name());
  const npy_intp count = PyArray_SIZE(as_ndarray(given));
  if (!PyArray_ISINTEGER(as_ndarray(given)) && (count > 0 || is_array(object))) {
    indices.reject(ErrorKind::type, "integers");
  }

  const nb::object converted =
      checked(PyArray_FROM_OTF(given.ptr(), NPY_INT64, NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST));
  PyArrayObject* array = as_ndarray(converted);
  const Ints values(static_cast<const int64_t*>(PyArray_DATA(array)), count);
  if (PyArray_ISUNSIGNED(as_ndarray(given)) &&
      std::ranges::any_of(values, [](int64_t value) { return value < 0; })) {
    indices.reject(ErrorKind::index, "less than 2**63");
  }
  return {Dims(values), Dims(Ints(PyArray_DIMS(array), PyArray_NDIM(array)))};
}

bool are_costly(int64_t count, const Value& x, int64_t axis) {
  const int64_t extent = extent_or_zero(x, axis);
  int64_t bytes = 0;
  return extent != 0 && !__builtin_mul_overflow(x.size() / extent * x.dtype().size(), count, &bytes) &&
         is_costly_to_plan(count, bytes);
}

nb::object gathered(const Call& call, const Value& x, Ints indices, Ints indices_shape, int64_t axis) {
  const Ints extents = x.shape();
  const size_t along = axis < 0 ? axis + x.rank() : axis;
  Dims shape(extents.first(along));
  shape.append(indices_shape);
  shape.append(extents.subspan(along + 1));
  return call.run_unplanned(x, shape, [&](const View& out) { gather(x, indices, axis, out); });
}

void refuse_costly(const Call& call, int64_t count, const Value& x, int64_t axis) {
  // A shorter list is more likely a constant, whose plan will be used again.
  constexpr int64_t kAlwaysRecorded = 256;
  if (count > kAlwaysRecorded && call.is_numpy() && !call.is_planned() && are_costly(count, x, axis))
    fail(ErrorKind::value, call.name(), {"too many indices"});
}

constinit const Operation kIndex{"index(x, key)", nullptr, Aliasing::view, apply_index};

}  // namespace restride::python
