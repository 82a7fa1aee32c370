#include "c/tensors.h"
#include "restride/ops.h"

namespace {

namespace c = restride::c;
using restride::Ints;
using restride::Scalar;
using restride::Value;

template <class Apply>
restride_status derive(const char* function, const restride_value* x, restride_value** result,
                       const Apply& apply) {
  return c::give(function, result, [&] { return apply(c::required(x, "x").value); });
}

Ints for_each_axis(const Value& x, const int64_t* values, const char* name) {
  return c::list_of(values, x.rank(), name);
}

Scalar to_scalar(const void* element, restride::DType dtype) {
  return element == nullptr ? Scalar() : Scalar::from_bytes(element, dtype.size());
}

}  // namespace

restride_status restride_slice(const restride_value* x, const int64_t* offsets, const int64_t* sizes,
                               const int64_t* steps, restride_value** result) {
  return derive(__func__, x, result, [&](const Value& value) {
    return slice(value, for_each_axis(value, offsets, "offsets"), for_each_axis(value, sizes, "sizes"),
                 steps == nullptr ? Ints() : for_each_axis(value, steps, "steps"));
  });
}

restride_status restride_flip(const restride_value* x, int64_t axis, restride_value** result) {
  return derive(__func__, x, result, [&](const Value& value) { return flip(value, {axis}); });
}

restride_status restride_roll(const restride_value* x, int64_t shift, int64_t axis, restride_value** result) {
  return derive(__func__, x, result, [&](const Value& value) { return roll(value, {shift}, {axis}); });
}

restride_status restride_take(const restride_value* x, const int64_t* indices, size_t count, int64_t axis,
                              restride_value** result) {
  return derive(__func__, x, result,
                [&](const Value& value) { return take(value, c::list_of(indices, count, "indices"), axis); });
}

restride_status restride_sliding_windows(const restride_value* x, int64_t window, int64_t axis,
                                         restride_value** result) {
  return derive(__func__, x, result,
                [&](const Value& value) { return sliding_windows(value, {window}, {axis}); });
}

restride_status restride_pad(const restride_value* x, const int64_t* before, const int64_t* after,
                             const char* mode, const void* constant, restride_value** result) {
  return derive(__func__, x, result, [&](const Value& value) {
    const auto parsed = restride::parse_pad_mode(mode == nullptr ? "constant" : mode);
    if (!parsed) restride::fail("pad", "mode '", mode, "' is not constant, edge, reflect, symmetric or wrap");
    const Ints starts = for_each_axis(value, before, "before"), ends = for_each_axis(value, after, "after");
    std::vector<restride::PadWidth> widths(value.rank());
    for (int axis = 0; axis < value.rank(); ++axis) widths[axis] = {starts[axis], ends[axis]};
    if (parsed == restride::PadMode::constant) return pad(value, widths, to_scalar(constant, value.dtype()));
    if (constant != nullptr) restride::fail("pad", "mode '", mode, "' takes no constant");
    return pad(value, widths, *parsed);
  });
}

restride_status restride_split(const restride_value* x, const int64_t* sizes, size_t count, int64_t axis,
                               restride_value** results) {
  return c::guarded(__func__, [&] {
    const Value& value = c::required(x, "x").value;
    c::list_of(results, count, "results");
    c::give_all(sizes == nullptr ? split(value, static_cast<int64_t>(count), axis)
                                 : split_sizes(value, c::list_of(sizes, count, "sizes"), axis),
                results);
  });
}

restride_status restride_concatenate(restride_value* const* inputs, size_t count, int64_t axis,
                                     restride_value** result) {
  return c::give(__func__, result, [&] { return concatenate(c::to_values(inputs, count, "inputs"), axis); });
}

restride_status restride_stack(restride_value* const* inputs, size_t count, int64_t axis,
                               restride_value** result) {
  return c::give(__func__, result, [&] { return stack(c::to_values(inputs, count, "inputs"), axis); });
}

restride_status restride_transpose(const restride_value* x, const int64_t* axes, restride_value** result) {
  return derive(__func__, x, result, [&](const Value& value) {
    return axes == nullptr ? transpose(value) : transpose(value, for_each_axis(value, axes, "axes"));
  });
}

restride_status restride_reshape(const restride_value* x, const int64_t* shape, int rank,
                                 restride_value** result) {
  return derive(__func__, x, result,
                [&](const Value& value) { return reshape(value, c::to_shape(shape, rank)); });
}

restride_status restride_broadcast_to(const restride_value* x, const int64_t* shape, int rank,
                                      restride_value** result) {
  return derive(__func__, x, result,
                [&](const Value& value) { return broadcast_to(value, c::to_shape(shape, rank)); });
}

restride_status restride_tile(const restride_value* x, const int64_t* repeats, restride_value** result) {
  return derive(__func__, x, result,
                [&](const Value& value) { return tile(value, for_each_axis(value, repeats, "repeats")); });
}

restride_status restride_repeat(const restride_value* x, int64_t copies, int64_t axis,
                                restride_value** result) {
  return derive(__func__, x, result, [&](const Value& value) { return repeat(value, {copies}, axis); });
}

restride_status restride_full(restride_dtype dtype, const int64_t* shape, int rank, const void* constant,
                              restride_value** result) {
  return c::give(__func__, result, [&] {
    const restride::DType type = c::to_dtype(dtype);
    return full(type, c::to_shape(shape, rank), to_scalar(constant, type));
  });
}

restride_status restride_astype(const restride_value* x, restride_dtype dtype, restride_value** result) {
  return derive(__func__, x, result, [&](const Value& value) { return astype(value, c::to_dtype(dtype)); });
}

restride_status restride_reorder(const restride_value* x, const char* layout, restride_value** result) {
  return derive(__func__, x, result,
                [&](const Value& value) { return reorder(value, c::to_layout(layout)); });
}
