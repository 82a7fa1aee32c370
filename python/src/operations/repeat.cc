// Writing elements more than once.
#include "arguments/constant.h"
#include "arrays/tensor.h"
#include "operations/indices.h"

namespace restride::python {
namespace {

Value broadcast(const Value& x, Ints shape, const Argument& axis) {
  return axis.given() ? broadcast_to(x, shape, axis.to_int()) : broadcast_to(x, shape);
}

Results apply_broadcast_to(Call& call) {
  const auto [x, shape, subok, axis] = call.arguments<4>();
  return broadcast(call.input(x), shape.to_ints(), axis);
}

Results apply_tile(Call& call) {
  const auto [x, repeats] = call.arguments<2>();
  const Dims counts = repeats.to_ints();
  Value tiled = tile(call.input(x), counts);
  // With nothing to repeat, NumPy makes a plain copy.
  if (call.order().follows_numpy() && std::ranges::count(counts, 1) == std::ssize(counts))
    call.order().keep({tiled});
  return tiled;
}

/// Each index as often as its count says. Nothing if a count is negative, or if the list would be far longer.
std::optional<Dims> spelled_out(const Dims& counts) {
  constexpr int64_t kMaxGrowth = 64;
  int64_t total = 0;
  for (const int64_t count : counts) {
    if (count < 0 || count > kMaxGrowth * std::ssize(counts) - total) return std::nullopt;
    total += count;
  }
  Dims indices;
  indices.reserve(total);
  for (int64_t index = 0; index < std::ssize(counts); ++index)
    indices.resize(indices.size() + counts[index], index);
  return indices;
}

Results apply_repeat(Call& call) {
  const auto [x, repeats, axis] = call.arguments<3>();
  const auto [input, along] = input_and_axis(call, x, axis);
  const Dims counts = repeats.to_ints();
  const int64_t count = std::ssize(counts);
  refuse_costly(call, count, input, along);
  if (call.can_run_unplanned() && count == extent_or_zero(input, along) && are_costly(count, input, along)) {
    if (const std::optional<Dims> indices = spelled_out(counts))
      return gathered(call, input, *indices, {std::ssize(*indices)}, along);
  }
  return repeat(input, counts, along);
}

/// Lists have no type of their own, so each element is converted as a single value is.
nb::object list_to_array(const Argument& values, const ElementType& type) {
  if (type.is_numpy_only() && PyDataType_HASFIELDS(as_descr(type.descr()))) {  // a tuple is one element
    return checked(
        PyArray_FromAny(values.object().ptr(), as_descr(type.descr().release()), 0, 0, 0, nullptr));
  }
  const nb::object objects = checked(PyArray_FROM_OTF(values.object().ptr(), NPY_OBJECT, NPY_ARRAY_CARRAY));
  PyArrayObject* items = as_ndarray(objects);
  nb::object array =
      checked(PyArray_Empty(PyArray_NDIM(items), PyArray_DIMS(items), as_descr(type.descr().release()), 0));
  for (npy_intp i = 0; i < PyArray_SIZE(items); ++i) {
    const Scalar constant = to_constant(values.item(static_cast<PyObject**>(PyArray_DATA(items))[i]), type);
    constant.encode(type.dtype(), PyArray_BYTES(as_ndarray(array)) + i * type.dtype().size(),
                    values.operation());
  }
  return array;
}

/// The elements of a dense array as part of the plan, which is how they reach a GPU.
Value as_constants(nb::handle object, DType type) {
  PyArrayObject* array = as_ndarray(object);
  std::vector<Value> elements = {full(type, {0}, {})};
  for (npy_intp i = 0; i < PyArray_SIZE(array); ++i)
    elements.push_back(
        full(type, {1}, Scalar::from_bytes(PyArray_BYTES(array) + i * type.size(), type.size())));
  return reshape(concatenate(elements, 0), Ints(PyArray_DIMS(array), PyArray_NDIM(array)));
}

Results apply_fill(Call& call) {
  const auto [out, values, axis] = call.arguments<3>();
  const Array target = import_memory(out.object(), Access::write, call.name(), out.name());
  const Dims& shape = target.view.desc.shape();
  if (!values.is_sequence() && !Tensor::from(values.object())) {
    call.without_input(target);
    return full(target.type.dtype(), shape, to_constant(values, target.type));
  }
  const nb::object array =
      is_list_or_tuple(values.object()) ? list_to_array(values, target.type) : nb::borrow(values.object());
  const bool is_for_gpu = target.view.device.is_cuda() && is_list_or_tuple(values.object());
  if (is_for_gpu) call.without_input(target);
  const Value input = is_for_gpu ? as_constants(array, target.type.dtype())
                                 : call.cast(call.input(values.item(array)), target.type);
  return on_behalf_of(call.name(), [&, &along = axis] { return broadcast(input, shape, along); });
}

}  // namespace

constinit const Operation kBroadcastTo{
    "broadcast_to(array, shape, subok=False, *, axis=None, out=None)",
    "Repeats axes of extent 1 to fill a shape, aligned at the right; or lays a vector along one axis.",
    Aliasing::view, apply_broadcast_to};
constinit const Operation kTile{"tile(A, reps, *, out=None)", "Repeats the whole array along each axis.",
                                Aliasing::copy, apply_tile};
constinit const Operation kRepeat{"repeat(a, repeats, axis=None, *, out=None)",
                                  "Repeats each element along an axis.", Aliasing::copy, apply_repeat};
constinit const Operation kFill{
    "fill(out, values, axis=None)",
    "Broadcasts a value or an array into out, or lays a vector along one of its axes.", Aliasing::copy,
    apply_fill};

}  // namespace restride::python
