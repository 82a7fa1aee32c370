#include "arguments/constant.h"
#include "operations/call.h"

namespace restride::python {
namespace {

struct Pair {
  nb::object before;
  nb::object after;
};

/// Reads what NumPy broadcasts to a pair for each axis. Gives one pair for all axes where it can.
std::vector<Pair> to_pairs(const Argument& argument, int rank) {
  const auto reject = [&] {
    argument.reject(ErrorKind::value,
                    "one value, a pair, or a pair for each of " + std::to_string(rank) + " axes");
  };
  const auto to_pair = [&](const nb::object& row) {
    const std::span<PyObject* const> items = items_of(row);
    const auto is_nested = [&](PyObject* item) { return argument.item(item).is_sequence(); };
    if (items.empty() || items.size() > 2 || std::ranges::any_of(items, is_nested)) reject();
    return Pair{nb::borrow(items.front()), nb::borrow(items.back())};
  };
  if (!argument.is_sequence()) return {{nb::borrow(argument.object()), nb::borrow(argument.object())}};
  const nb::object tuple = argument.to_tuple();
  const std::span<PyObject* const> rows = items_of(tuple);
  if (!rows.empty() && !argument.item(rows[0]).is_sequence()) return {to_pair(tuple)};

  if (rows.size() != 1 && std::ssize(rows) != rank) reject();
  std::vector<Pair> pairs;
  pairs.reserve(rows.size());
  for (PyObject* row : rows) {
    if (!argument.item(row).is_sequence()) reject();
    pairs.push_back(to_pair(argument.item(row).to_tuple()));
  }
  return pairs;
}

SmallVector<PadWidth, 8> to_widths(const Argument& argument, int rank) {
  const auto to_width = [&](const Pair& pair) {
    return PadWidth{argument.item(pair.before).to_int(), argument.item(pair.after).to_int()};
  };
  SmallVector<PadWidth, 8> widths;
  if (!PyDict_Check(argument.object().ptr())) {
    for (const Pair& pair : to_pairs(argument, rank)) widths.push_back(to_width(pair));
    return widths;
  }
  widths.resize(rank);
  for (const nb::handle entry : nb::borrow<nb::dict>(argument.object()).items()) {
    const int64_t axis = argument.item(items_of(entry)[0]).to_int();
    if (axis < -rank || axis >= rank)
      argument.reject(ErrorKind::axis, "keyed by axes below " + std::to_string(rank));
    widths[axis < 0 ? axis + rank : axis] = to_width(to_pairs(argument.item(items_of(entry)[1]), 1)[0]);
  }
  return widths;
}

/// `np.pad` assigns NumPy's scalars if it has one pair and Python's otherwise, and they overflow differently.
nb::object as_numpy_sees(const Argument& values) {
  nb::object array = as_array(values.object(), values.operation(), values.name());
  const int rank = PyArray_NDIM(as_ndarray(array));
  if (rank == 0) return array[nb::tuple()];
  const npy_intp size = PyArray_SIZE(as_ndarray(array));
  const bool is_one_pair = size == 1 || (size == 2 && PyArray_DIM(as_ndarray(array), rank - 1) == 2);
  return is_one_pair ? std::move(array) : array.attr("tolist")();
}

std::vector<PadValue> to_values(const Call& call, const Argument& argument, int rank) {
  nb::object values = argument.object() ? nb::borrow(argument.object()) : nb::int_(0);
  const bool follows_numpy = call.is_numpy() || !argument.object();
  if (follows_numpy) values = as_numpy_sees(argument.item(values));
  const auto convert = [&](nb::handle value) {
    return follows_numpy ? to_numpy_constant(value, call.type())
                         : to_constant(argument.item(value), call.type());
  };
  std::vector<PadValue> converted;
  for (const Pair& pair : to_pairs(argument.item(values), rank)) {
    const Scalar before = convert(pair.before);
    converted.push_back({before, pair.after.is(pair.before) ? before : convert(pair.after)});
  }
  return converted;
}

/// `np.pad` keeps only the order of a dense column-major array. PyTorch keeps channels-last unless it wraps.
void choose_order(Call& call, const Value& input, PadMode mode) {
  if (!call.order().follows_numpy()) {
    if (mode != PadMode::wrap) call.order().keep_channels_last();
  } else if (!call.order().has_only_row_major_inputs() && input.size() > 0) {
    Dims order = column_major_order(input.rank());
    if (is_dense_in(order, call.order().geometry_of(input), input.dtype().size()))
      call.order().set(std::move(order));
  }
}

Results apply_pad(Call& call) {
  const auto [x, pad_width, mode_name, constant_values, reflect_type] = call.arguments<5>();
  const Value input = call.input(x);
  const SmallVector<PadWidth, 8> widths = to_widths(pad_width, input.rank());
  if (call.is_numpy() &&
      std::ranges::any_of(widths, [](PadWidth width) { return width.before < 0 || width.after < 0; })) {
    pad_width.reject(ErrorKind::value, "free of negative widths in np.pad");
  }
  const std::optional<PadMode> mode =
      mode_name.object() ? parse_pad_mode(mode_name.to_text()) : PadMode::constant;
  if (!mode) mode_name.reject(ErrorKind::value, "'constant', 'edge', 'reflect', 'symmetric' or 'wrap'");
  if (reflect_type.to_text("even") != "even") reflect_type.reject(ErrorKind::value, "'even'");
  if (constant_values.object() && mode != PadMode::constant)
    mode_name.reject(ErrorKind::value, "'constant' with constant_values");

  choose_order(call, input, *mode);
  // Zero is not all zero bits in a string, where it is "0", nor in every fp8 type.
  const bool is_zero_bits = !constant_values.object() && call.type().dtype().code() != TypeCode::opaque;
  if (mode != PadMode::constant || is_zero_bits) return pad(input, widths, *mode);
  return pad_with(input, widths, to_values(call, constant_values, input.rank()));
}

}  // namespace

constinit const Operation kPad{
    "pad(array, pad_width, mode='constant', *, constant_values=0, reflect_type='even', out=None)",
    "Pads in mode 'constant', 'edge', 'reflect', 'symmetric' or 'wrap'. A negative width crops first.",
    Aliasing::copy, apply_pad};

}  // namespace restride::python
