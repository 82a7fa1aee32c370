#include "reference/ops.h"

namespace restride::reference {
namespace {

/// Python's `%`, which also resolves negative axes and indices.
int64_t modulo(int64_t a, int64_t n) { return (a % n + n) % n; }

Shape count_to(int64_t n) {
  Shape numbers(n);
  std::ranges::iota(numbers, 0);
  return numbers;
}

/// `to_source` turns an index of the result into one of `x`.
template <class ToSource>
Array gather(const Array& x, const Shape& shape, ToSource to_source) {
  return generate(x.dtype, shape, [&](Shape& i) {
    to_source(i);
    return x.at(i);
  });
}

Array pick(const Array& x, const Shape& positions, int64_t axis) {
  return take(x, positions, {std::ssize(positions)}, axis);
}

/// The positions that `range` selects from an axis, found by walking.
Shape walk(const Range& range, int64_t extent) {
  const bool forward = range.step > 0;
  const int64_t low = forward ? 0 : -1;
  const int64_t high = low + extent;
  const auto resolve = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, low, high);
  };
  const int64_t start = range.start ? resolve(*range.start) : forward ? low : high;
  const int64_t stop = range.stop ? resolve(*range.stop) : forward ? high : low;
  const int64_t step = std::clamp(range.step, -extent - 1, extent + 1);
  Shape positions;
  for (int64_t i = start; forward ? i < stop : i > stop; i += step) positions.push_back(i);
  return positions;
}

/// The position that a pad reads for `c` outside [0, n).
int64_t fold(int64_t c, int64_t n, PadMode mode) {
  if (mode == PadMode::edge || n == 1) return std::clamp<int64_t>(c, 0, n - 1);
  if (mode == PadMode::wrap) return modulo(c, n);
  const int64_t repeated = mode == PadMode::symmetric ? 1 : 0;
  const int64_t period = 2 * (n - 1 + repeated);
  c = modulo(c, period);
  return c < n ? c : period - repeated - c;
}

/// The depth that holds `channel` at a row and column of a block.
int64_t depth_of(int64_t channel, int64_t channels, int64_t row, int64_t column, int64_t block,
                 DepthOrder order) {
  const int64_t cell = row * block + column;
  return order == DepthOrder::dcr ? cell * channels + channel : channel * block * block + cell;
}

}  // namespace

Array slice(const Array& x, const Shape& offsets, const Shape& sizes, const Shape& steps) {
  return gather(x, sizes, [&](Shape& i) {
    for (size_t a = 0; a < i.size(); ++a) i[a] = offsets[a] + i[a] * (steps.empty() ? 1 : steps[a]);
  });
}

Array index(const Array& x, const std::vector<Index>& indices) {
  const int64_t named_axes = std::ranges::count_if(indices, [](const Index& item) {
    return std::holds_alternative<int64_t>(item) || std::holds_alternative<Range>(item);
  });
  Array y = x;
  int64_t axis = 0;
  for (const Index& item : indices) {
    if (const auto* position = std::get_if<int64_t>(&item)) {
      y = take(y, {*position}, {}, axis);
    } else if (const auto* range = std::get_if<Range>(&item)) {
      y = pick(y, walk(*range, y.shape[axis]), axis);
      ++axis;
    } else if (std::holds_alternative<NewAxis>(item)) {
      y = expand_dims(y, {axis++});
    } else {
      axis += x.rank() - named_axes;
    }
  }
  return y;
}

Array flip(const Array& x, const Shape& axes) {
  Array y = x;
  for (const int64_t axis : axes) y = pick(y, walk({.step = -1}, x.shape[modulo(axis, x.rank())]), axis);
  return y;
}

Array take(const Array& x, const Shape& indices, const Shape& indices_shape, int64_t axis) {
  axis = modulo(axis, x.rank());
  Shape shape = x.shape;
  shape[axis] = std::ssize(indices);
  Array y = gather(x, shape, [&](Shape& i) {
    i[axis] = indices[i[axis]];
    if (i[axis] < 0) i[axis] += x.shape[axis];
  });
  y.shape.insert(y.shape.erase(y.shape.begin() + axis), indices_shape.begin(), indices_shape.end());
  return y;
}

Array roll(const Array& x, const Shape& shifts, const Shape& axes) {
  return gather(x, x.shape, [&](Shape& i) {
    for (size_t k = 0; k < axes.size(); ++k) {
      const int64_t a = modulo(axes[k], x.rank());
      i[a] = modulo(i[a] - shifts[k % shifts.size()] % x.shape[a], x.shape[a]);
    }
  });
}

Array roll(const Array& x, int64_t shift) {
  return reshape(roll(reshape(x, {x.size()}), {shift}, {0}), x.shape);
}

Array sliding_windows(const Array& x, const Shape& window, const Shape& axes) {
  Shape shape = x.shape;
  for (size_t k = 0; k < axes.size(); ++k) {
    shape[modulo(axes[k], x.rank())] -= window[k] - 1;
    shape.push_back(window[k]);
  }
  return gather(x, shape, [&](Shape& i) {
    for (size_t k = 0; k < axes.size(); ++k) i[modulo(axes[k], x.rank())] += i[x.rank() + k];
    i.resize(x.rank());
  });
}

Array pad(const Array& x, const Widths& widths, PadMode mode, const std::vector<Bytes>& constants) {
  Shape shape, cropped, kept, added;  // per axis: the new extent, and the cropped, kept and added elements
  for (size_t a = 0; a < x.shape.size(); ++a) {
    const PadWidth width = widths[a % widths.size()];
    shape.push_back(width.before + x.shape[a] + width.after);
    cropped.push_back(std::max<int64_t>(-width.before, 0));
    kept.push_back(x.shape[a] - cropped[a] + std::min<int64_t>(width.after, 0));
    added.push_back(std::max<int64_t>(width.before, 0));
  }
  const Bytes zero(x.dtype.size());
  return generate(x.dtype, shape, [&](Shape& i) {
    for (size_t a = i.size(); a-- > 0;) {  // the later axis wins the corners
      int64_t c = i[a] - added[a];
      if (c < 0 || c >= kept[a]) {
        if (mode == PadMode::constant) return (constants.empty() ? zero : constants[2 * a + (c >= 0)]).data();
        c = fold(c, kept[a], mode);
      }
      i[a] = cropped[a] + c;
    }
    return x.at(i);
  });
}

std::vector<Array> split_at(const Array& x, const Shape& indices, int64_t axis) {
  std::vector<Array> parts;
  for (size_t k = 0; k <= indices.size(); ++k) {
    Range range;
    if (k > 0) range.start = indices[k - 1];
    if (k < indices.size()) range.stop = indices[k];
    parts.push_back(pick(x, walk(range, x.shape[modulo(axis, x.rank())]), axis));
  }
  return parts;
}

std::vector<Array> split_sizes(const Array& x, const Shape& sizes, int64_t axis) {
  const int64_t rest = x.shape[modulo(axis, x.rank())] - std::reduce(sizes.begin(), sizes.end()) - 1;
  Shape ends;
  for (const int64_t size : sizes)
    ends.push_back((ends.empty() ? 0 : ends.back()) + (size < 0 ? rest : size));
  ends.pop_back();
  return split_at(x, ends, axis);
}

std::vector<Array> array_split(const Array& x, int64_t parts, int64_t axis) {
  Shape sizes(parts);
  for (int64_t i = 0; i < x.shape[modulo(axis, x.rank())]; ++i) ++sizes[i % parts];
  return split_sizes(x, sizes, axis);
}

std::vector<Array> split(const Array& x, int64_t parts, int64_t axis) { return array_split(x, parts, axis); }

Array concatenate(const std::vector<Array>& inputs, int64_t axis) {
  axis = modulo(axis, inputs[0].rank());
  std::vector<std::pair<const Array*, int64_t>> sources;  // for each position along the axis
  for (const Array& input : inputs) {
    for (int64_t i = 0; i < input.shape[axis]; ++i) sources.emplace_back(&input, i);
  }
  Shape shape = inputs[0].shape;
  shape[axis] = std::ssize(sources);
  return generate(inputs[0].dtype, shape, [&](Shape& i) {
    const auto [input, position] = sources[i[axis]];
    i[axis] = position;
    return input->at(i);
  });
}

Array stack(std::vector<Array> inputs, int64_t axis) {
  for (Array& input : inputs) input = expand_dims(input, {axis});
  return concatenate(inputs, axis);
}

Array transpose(const Array& x, const Shape& axes) {
  Shape from, shape;
  for (const int64_t axis : axes) {
    from.push_back(modulo(axis, x.rank()));
    shape.push_back(x.shape[from.back()]);
  }
  Shape source(axes.size());
  return generate(x.dtype, shape, [&](const Shape& i) {
    for (size_t a = 0; a < i.size(); ++a) source[from[a]] = i[a];
    return x.at(source);
  });
}

Array swapaxes(const Array& x, int64_t axis1, int64_t axis2) {
  Shape axes = count_to(x.rank());
  std::swap(axes[modulo(axis1, x.rank())], axes[modulo(axis2, x.rank())]);
  return transpose(x, axes);
}

Array moveaxis(const Array& x, const Shape& source, const Shape& destination) {
  Shape axes(x.rank(), -1);
  for (size_t k = 0; k < source.size(); ++k) {
    axes[modulo(destination[k], x.rank())] = modulo(source[k], x.rank());
  }
  for (const int64_t axis : count_to(x.rank())) {
    if (std::ranges::count(axes, axis) == 0) *std::ranges::find(axes, -1) = axis;
  }
  return transpose(x, axes);
}

Array rot90(const Array& x, int64_t turns, int64_t axis1, int64_t axis2) {
  Array y = x;
  for (int64_t turn = 0; turn < modulo(turns, 4); ++turn) y = swapaxes(flip(y, {axis2}), axis1, axis2);
  return y;
}

Array reshape(const Array& x, Shape shape) {
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = x.size() / -product(shape);
  return {x.dtype, shape, x.bytes};
}

Array squeeze(const Array& x, const Shape& axes) {
  Shape shape = x.shape;
  for (const int64_t axis : axes) shape[modulo(axis, x.rank())] = -1;
  std::erase(shape, -1);
  return reshape(x, shape);
}

Array expand_dims(const Array& x, const Shape& axes) {
  Shape shape(x.shape.size() + axes.size(), -1);
  for (const int64_t axis : axes) shape[modulo(axis, std::ssize(shape))] = 1;
  for (const int64_t extent : x.shape) *std::ranges::find(shape, -1) = extent;
  return reshape(x, shape);
}

Array depth_to_space(const Array& x, int64_t block, DepthOrder order) {
  const int64_t channels = x.shape[1] / (block * block);
  return gather(x, {x.shape[0], channels, x.shape[2] * block, x.shape[3] * block}, [&](Shape& i) {
    i = {i[0], depth_of(i[1], channels, i[2] % block, i[3] % block, block, order), i[2] / block,
         i[3] / block};
  });
}

Array space_to_depth(const Array& x, int64_t block, DepthOrder order) {
  const int64_t channels = x.shape[1];
  std::vector<Shape> cells(channels * block * block);  // for each depth: channel, row and column
  for_each_index({channels, block, block}, [&](const Shape& cell) {
    cells[depth_of(cell[0], channels, cell[1], cell[2], block, order)] = cell;
  });
  return gather(x, {x.shape[0], std::ssize(cells), x.shape[2] / block, x.shape[3] / block}, [&](Shape& i) {
    const Shape& cell = cells[i[1]];
    i = {i[0], cell[0], i[2] * block + cell[1], i[3] * block + cell[2]};
  });
}

Array broadcast_to(const Array& x, const Shape& shape) {
  return gather(x, shape, [&](Shape& i) {
    i.erase(i.begin(), i.end() - x.rank());
    for (size_t a = 0; a < i.size(); ++a) i[a] %= x.shape[a];
  });
}

Array broadcast_to(const Array& x, const Shape& shape, int64_t axis) {
  return gather(x, shape, [&](Shape& i) { i = {i[modulo(axis, std::ssize(shape))] % x.shape[0]}; });
}

Array tile(const Array& x, Shape repeats) {
  while (repeats.size() < x.shape.size()) repeats.insert(repeats.begin(), 1);
  for (size_t a = 0; a < x.shape.size(); ++a) repeats[repeats.size() - x.shape.size() + a] *= x.shape[a];
  return broadcast_to(x, repeats);  // which reads modulo each extent
}

Array repeat(const Array& x, const Shape& counts, int64_t axis) {
  Shape positions;
  for (int64_t i = 0; i < x.shape[modulo(axis, x.rank())]; ++i) {
    positions.insert(positions.end(), counts[i % counts.size()], i);
  }
  return pick(x, positions, axis);
}

}  // namespace restride::reference
