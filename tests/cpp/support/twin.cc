#include "support/twin.h"

#include <map>
#include <set>
#include <stdexcept>

#include "reference/numbers.h"
#include "support/random.h"
#include "support/text.h"

namespace restride::test {
namespace {

Layout parsed(const std::string& name) { return name.empty() ? Layout() : Layout(name); }

Twin checked(Step step) {
  Twin twin = std::make_shared<Step>(std::move(step));
  const TensorDesc expected(twin->array.dtype, twin->array.shape, parsed(twin->layout));
  const Value& value = twin->value;
  if (value.dtype() != expected.dtype() || value.shape() != expected.shape() ||
      value.layout() != expected.layout()) {
    throw std::logic_error("the last value is " + value.dense_desc().to_string() + " instead of " +
                           expected.to_string() + "\n" + listing({twin}));
  }
  return twin;
}

Step step_from(const Twins& operands, std::string call, Value value, Array array) {
  std::string layout = array.rank() == operands[0]->array.rank() ? operands[0]->layout : "";
  Step step{std::move(value), std::move(array), std::move(layout), std::move(call), operands};
  for (const Twin& operand : operands) step.was_cast |= operand->was_cast;
  return step;
}

Twin derive(const Twins& operands, std::string call, Value value, Array array) {
  return checked(step_from(operands, std::move(call), std::move(value), std::move(array)));
}

Twins derive(const Twins& operands, const std::string& call, const std::vector<Value>& values,
             const std::vector<Array>& arrays) {
  if (values.size() != arrays.size()) throw std::logic_error(call + " gave the wrong number of parts");
  Twins parts;
  for (size_t i = 0; i < values.size(); ++i) {
    parts.push_back(derive(operands, call + "[" + std::to_string(i) + "]", values[i], arrays[i]));
  }
  return parts;
}

template <class LibraryJoin, class ReferenceJoin>
Twin join(const std::string& name, const Twins& inputs, int64_t axis, LibraryJoin library,
          ReferenceJoin reference) {
  std::vector<Value> values;
  std::vector<Array> arrays;
  for (const Twin& x : inputs) {
    values.push_back(x->value);
    arrays.push_back(x->array);
  }
  const std::string call = name + "(" + arguments(std::vector<std::string>(inputs.size(), "$"), axis) + ")";
  return derive(inputs, call, library(values, axis), reference(arrays, axis));
}

Twin input_from(Image bytes) {
  const auto image = std::make_shared<Image>(std::move(bytes));
  const auto memory = std::make_shared<Placed>(*image, Position::shifted);
  memory->load_read_only();
  Array array = image->read();
  std::string call = "input(" + arguments(array.dtype, array.shape, text(image->storage())) + ")";
  return checked({ConstView(memory->view()),
                  std::move(array),
                  image->storage().layout,
                  std::move(call),
                  {},
                  image,
                  memory});
}

Scalar scalar_of(const Constant& value) {
  if (const auto* bytes = std::get_if<Bytes>(&value)) return Scalar::from_bytes(bytes->data(), bytes->size());
  return std::get<double>(value);
}

Bytes bytes_of(const Constant& value, DType dtype) {
  if (const auto* bytes = std::get_if<Bytes>(&value)) return *bytes;
  return reference::encode(dtype, std::get<double>(value));
}

void collect(const Twin& twin, std::set<Twin>& seen, Twins& steps) {
  if (!seen.insert(twin).second) return;
  for (const Twin& operand : twin->operands) collect(operand, seen, steps);
  steps.push_back(twin);
}

}  // namespace

Twin input(DType dtype, const Shape& shape, const Storage& storage, uint64_t seed) {
  Image image(dtype, shape, storage);
  Random(seed).fill(image.bytes());
  return input_from(std::move(image));
}

Twin input(const Array& array, const Storage& storage) {
  Image image(array.dtype, array.shape, storage);
  image.write(array);
  return input_from(std::move(image));
}

Twin numbers(const std::vector<double>& values) {
  return input(reference::array_of(i32, {std::ssize(values)}, values));
}

// Applies one operation, with the same arguments, to both halves of the twin `x`.
#define BOTH(op, ...)                                                                         \
  derive({x}, #op "($, " + arguments(__VA_ARGS__) + ")", restride::op(x->value, __VA_ARGS__), \
         reference::op(x->array, __VA_ARGS__))

Twin slice(const Twin& x, const Shape& offsets, const Shape& sizes, const Shape& steps) {
  return BOTH(slice, offsets, sizes, steps);
}
Twin index(const Twin& x, const std::vector<Index>& indices) { return BOTH(index, indices); }
Twin flip(const Twin& x, const Shape& axes) { return BOTH(flip, axes); }
Twin take(const Twin& x, const Shape& indices, const Shape& indices_shape, int64_t axis) {
  return BOTH(take, indices, indices_shape, axis);
}
Twin roll(const Twin& x, const Shape& shifts, const Shape& axes) { return BOTH(roll, shifts, axes); }
Twin roll(const Twin& x, int64_t shift) { return BOTH(roll, shift); }
Twin sliding_windows(const Twin& x, const Shape& window, const Shape& axes) {
  return BOTH(sliding_windows, window, axes);
}
Twin pad(const Twin& x, const Widths& widths, PadMode mode) { return BOTH(pad, widths, mode); }
Twins split(const Twin& x, int64_t parts, int64_t axis) { return BOTH(split, parts, axis); }
Twins array_split(const Twin& x, int64_t parts, int64_t axis) { return BOTH(array_split, parts, axis); }
Twins split_at(const Twin& x, const Shape& indices, int64_t axis) { return BOTH(split_at, indices, axis); }
Twins split_sizes(const Twin& x, const Shape& sizes, int64_t axis) { return BOTH(split_sizes, sizes, axis); }
Twin transpose(const Twin& x, const Shape& axes) { return BOTH(transpose, axes); }
Twin swapaxes(const Twin& x, int64_t axis1, int64_t axis2) { return BOTH(swapaxes, axis1, axis2); }
Twin moveaxis(const Twin& x, const Shape& source, const Shape& destination) {
  return BOTH(moveaxis, source, destination);
}
Twin rot90(const Twin& x, int64_t turns, int64_t axis1, int64_t axis2) {
  return BOTH(rot90, turns, axis1, axis2);
}
Twin reshape(const Twin& x, const Shape& shape) { return BOTH(reshape, shape); }
Twin squeeze(const Twin& x, const Shape& axes) { return BOTH(squeeze, axes); }
Twin expand_dims(const Twin& x, const Shape& axes) { return BOTH(expand_dims, axes); }
Twin depth_to_space(const Twin& x, int64_t block, DepthOrder order) {
  return BOTH(depth_to_space, block, order);
}
Twin space_to_depth(const Twin& x, int64_t block, DepthOrder order) {
  return BOTH(space_to_depth, block, order);
}
Twin broadcast_to(const Twin& x, const Shape& shape) { return BOTH(broadcast_to, shape); }
Twin broadcast_to(const Twin& x, const Shape& shape, int64_t axis) { return BOTH(broadcast_to, shape, axis); }
Twin tile(const Twin& x, const Shape& repeats) { return BOTH(tile, repeats); }
Twin repeat(const Twin& x, const Shape& counts, int64_t axis) { return BOTH(repeat, counts, axis); }

#undef BOTH

Twin take(const Twin& x, const Shape& indices, int64_t axis) {
  return derive({x}, "take($, " + arguments(indices, axis) + ")", restride::take(x->value, indices, axis),
                reference::take(x->array, indices, {std::ssize(indices)}, axis));
}

Twin pad(const Twin& x, const Widths& widths, const Constant& value) {
  const Bytes element = bytes_of(value, x->array.dtype);
  return derive(
      {x}, "pad($, " + arguments(widths, element) + ")", restride::pad(x->value, widths, scalar_of(value)),
      reference::pad(x->array, widths, PadMode::constant, std::vector(2 * x->array.shape.size(), element)));
}

Twin pad_with(const Twin& x, const Widths& widths, const std::vector<Constant>& values) {
  std::vector<PadValue> scalars;
  std::vector<Bytes> elements;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i % 2 == 1) scalars.push_back({scalar_of(values[i - 1]), scalar_of(values[i])});
    elements.push_back(bytes_of(values[i], x->array.dtype));
  }
  return derive({x}, "pad_with($, " + arguments(widths, elements) + ")",
                restride::pad_with(x->value, widths, scalars),
                reference::pad(x->array, widths, PadMode::constant, elements));
}

Twin concatenate(const Twins& inputs, int64_t axis) {
  return join("concatenate", inputs, axis, restride::concatenate, reference::concatenate);
}

Twin stack(const Twins& inputs, int64_t axis) {
  return join("stack", inputs, axis, restride::stack, reference::stack);
}

Twin astype(const Twin& x, DType dtype) {
  Step step = step_from({x}, "astype($, " + text(dtype) + ")", restride::astype(x->value, dtype),
                        reference::astype(x->array, dtype));
  step.was_cast |= dtype != x->array.dtype;
  return checked(std::move(step));
}

Twin reorder(const Twin& x, const std::string& layout) {
  Step step =
      step_from({x}, "reorder($, \"" + layout + "\")", restride::reorder(x->value, parsed(layout)), x->array);
  step.layout = layout;
  return checked(std::move(step));
}

Twin constant(DType dtype, const Shape& shape, const Constant& value) {
  const Array element{dtype, {}, bytes_of(value, dtype)};
  return checked({full(dtype, shape, scalar_of(value)), reference::broadcast_to(element, shape), "",
                  "constant(" + arguments(dtype, shape, element.bytes) + ")"});
}

Twins steps_of(const Twins& results) {
  std::set<Twin> seen;
  Twins steps;
  for (const Twin& result : results) collect(result, seen, steps);
  return steps;
}

Twins leaves_of(const Twins& results) {
  Twins leaves = steps_of(results);
  std::erase_if(leaves, [](const Twin& step) { return !step->image; });
  return leaves;
}

std::vector<Value> to_values(const Twins& twins) {
  std::vector<Value> values;
  for (const Twin& twin : twins) values.push_back(twin->value);
  return values;
}

std::string listing(const Twins& results) {
  std::map<Twin, std::string> names;
  std::string lines;
  for (const Twin& step : steps_of(results)) {
    const std::string& name = names.emplace(step, "v" + std::to_string(names.size())).first->second;
    lines.append("  Twin ").append(name).append(" = ");
    auto operand = step->operands.begin();
    for (const char letter : step->call) lines += letter == '$' ? names[*operand++] : std::string{letter};
    lines.append(";  // ").append(text(step->array.shape)).append("\n");
  }
  std::vector<std::string> result_names;
  for (const Twin& result : results) result_names.push_back(names[result]);
  return lines + "  results: " + text(result_names) + "\n";
}

std::string text(const Storage& storage) {
  return "{" + arguments("\"" + storage.layout + "\"", storage.strides, storage.shift) + "}";
}

}  // namespace restride::test
