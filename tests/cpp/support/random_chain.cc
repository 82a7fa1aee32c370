#include "support/random_chain.h"

#include <array>
#include <limits>

#include "support/random_tensor.h"

namespace restride::test {
namespace {

/// Grows a graph one operation at a time. Each `draw_` function picks valid arguments for an operand of rank
/// 1 or more. Draws stand in statements or braces of their own, since a call's arguments have no fixed order.
class Generator {
 public:
  Generator(const Random& random, int64_t max_bytes) : random_(random) {
    const DType dtype = random_dtype(random_);
    max_size_ = std::max<int64_t>(max_bytes / dtype.size(), 64);
    values_.push_back(draw_input(dtype, random_shape(random_, max_size_)));
  }

  RandomChain generate(int max_operations) {
    for (int64_t count = random_.between(0, max_operations); count > 0; --count) extend();
    RandomChain chain{{values_.back()}, {}};
    for (const Twin& part : siblings_) {
      if (part != values_.back() && !random_.one_in(3)) chain.results.push_back(part);
    }
    while (random_.one_in(6)) chain.results.push_back(random_.pick(values_));
    for (const Twin& y : chain.results) {
      chain.outputs.push_back(
          random_storage(random_, y->array.dtype, y->array.shape, max_size_, Access::write));
    }
    return chain;
  }

 private:
  static constexpr int kMaxRank = 8;

  void extend() {
    using G = Generator;
    static constexpr std::array kDraws = {
        &G::draw_slice,     &G::draw_slice,     &G::draw_index,       &G::draw_flip,        &G::draw_take,
        &G::draw_roll,      &G::draw_windows,   &G::draw_pad,         &G::draw_pad,         &G::draw_pad,
        &G::draw_split,     &G::draw_split,     &G::draw_concatenate, &G::draw_concatenate, &G::draw_stack,
        &G::draw_transpose, &G::draw_transpose, &G::draw_transpose,   &G::draw_reshape,     &G::draw_reshape,
        &G::draw_unit_axes, &G::draw_depth,     &G::draw_broadcast,   &G::draw_tile,        &G::draw_repeat,
        &G::draw_cast,      &G::draw_cast,      &G::draw_reorder,     &G::draw_scramble};
    const bool dead_end = values_.back()->array.size() == 0;
    const Twin x = random_.one_in(dead_end ? 2 : 6) ? random_.pick(values_) : values_.back();
    const auto draw = x->array.rank() == 0
                          ? random_.pick({&G::draw_stack, &G::draw_broadcast, &G::draw_reshape})
                      : x->array.rank() >= kMaxRank ? &G::draw_reshape
                                                    : random_.pick(kDraws);
    values_.push_back((this->*draw)(x));
  }

  /// The largest factor by which a tensor of this shape may still grow.
  int64_t room(Shape shape) const {
    std::erase(shape, 0);
    return std::max<int64_t>(3 * max_size_ / reference::product(shape), 1);
  }
  int64_t draw_factor(const Shape& shape, int64_t most) {
    return random_.between(1, std::min(most, room(shape)));
  }
  int64_t draw_axis(const Twin& x) { return random_.between(0, x->array.rank() - 1); }
  /// A position, counted from the front or from the back.
  int64_t either_way(int64_t position, int64_t count) {
    return random_.one_in(3) ? position - count : position;
  }
  Shape draw_axes(int64_t rank, int64_t count) {
    Shape axes = random_.permutation(rank);
    axes.resize(count);
    for (int64_t& axis : axes) axis = either_way(axis, rank);
    return axes;
  }

  Twin draw_input(DType dtype, const Shape& shape) {
    const Storage storage = random_storage(random_, dtype, shape, max_size_, Access::read);
    return input(dtype, shape, storage, random_.next());
  }

  /// Something to join with `x`: an earlier value that fits, a constant, or a new input.
  Twin draw_partner(const Twin& x, std::optional<int64_t> free_axis) {
    Twins fitting = values_;
    std::erase_if(fitting, [&](const Twin& y) {
      Shape shape = y->array.shape;
      if (free_axis && y->array.rank() == x->array.rank()) shape[*free_axis] = x->array.shape[*free_axis];
      return y->array.dtype != x->array.dtype || shape != x->array.shape;
    });
    if (random_.one_in(3)) return random_.pick(fitting);
    Shape shape = x->array.shape;
    if (free_axis && random_.one_in(2)) shape[*free_axis] = random_.between(0, shape[*free_axis] + 1);
    if (random_.one_in(8)) return constant(x->array.dtype, shape, random_constant(random_, x->array.dtype));
    if (x->array.dtype.is_float() && random_.one_in(4)) return astype(draw_input(u8, shape), x->array.dtype);
    return draw_input(x->array.dtype, shape);
  }

  Twins draw_partners(const Twin& x, std::optional<int64_t> free_axis) {
    Twins inputs = {x};
    const int64_t count = draw_factor(x->array.shape, random_.one_in(8) ? 17 : 4);
    while (std::ssize(inputs) < count) inputs.push_back(draw_partner(x, free_axis));
    random_.shuffle(inputs);
    return inputs;
  }

  Twin draw_slice(const Twin& x) {
    Shape offsets, sizes, steps;
    for (const int64_t extent : x->array.shape) {
      const bool whole = extent == 0 || random_.one_in(2);
      const int64_t step = whole ? 1 : random_.pick({1, 1, 1, 1, 2, 2, 3, 4, -1, -2});
      const int64_t skipped = whole ? 0 : random_.between(0, extent / 3);
      const int64_t most = (extent - skipped + std::abs(step) - 1) / std::abs(step);
      offsets.push_back(step > 0 ? skipped : extent - 1 - skipped);
      sizes.push_back(whole ? extent : random_.one_in(50) ? 0 : random_.between((most + 1) / 2, most));
      steps.push_back(step);
    }
    return slice(x, offsets, sizes, steps);
  }

  Range draw_range(int64_t extent) {
    using Limits = std::numeric_limits<int64_t>;
    Range range{.step = random_.one_in(20) ? random_.pick({Limits::min(), Limits::max()})
                                           : random_.pick({1, 1, 2, 3, -1, -2})};
    if (random_.one_in(3)) range.start = random_.between(-extent - 2, extent + 2);
    if (random_.one_in(3)) range.stop = random_.between(-extent - 2, extent + 2);
    return range;
  }

  Twin draw_index(const Twin& x) {
    std::vector<Index> indices;
    const int64_t ellipsis = random_.between(0, x->array.rank());
    const int64_t after_ellipsis = random_.between(ellipsis, x->array.rank());
    for (int64_t axis = 0; axis < x->array.rank(); ++axis) {
      const int64_t extent = x->array.shape[axis];
      if (axis == ellipsis) indices.emplace_back(Ellipsis{});
      if (axis >= ellipsis && axis < after_ellipsis) continue;
      if (random_.one_in(10)) indices.emplace_back(NewAxis{});
      const bool single = extent > 0 && random_.one_in(6);
      indices.push_back(single ? Index(random_.between(-extent, extent - 1)) : draw_range(extent));
    }
    return index(x, indices);
  }

  Twin draw_flip(const Twin& x) { return flip(x, draw_axes(x->array.rank(), draw_axis(x) + 1)); }

  Twin draw_take(const Twin& x) {
    const int64_t axis = draw_axis(x);
    const int64_t extent = x->array.shape[axis];
    const int64_t rows = draw_factor(x->array.shape, 2);
    Shape indices(rows * (extent == 0 ? 0 : random_.between(1, std::min<int64_t>(extent + 1, 70))));
    for (size_t i = 0; i < indices.size(); ++i) {  // with runs of neighbours, which a compiler may merge
      const bool follows = i > 0 && indices[i - 1] + 1 < extent && random_.one_in(2);
      indices[i] = follows ? indices[i - 1] + 1 : random_.between(-extent, extent - 1);
    }
    const int64_t named_axis = either_way(axis, x->array.rank());
    return random_.one_in(3) ? take(x, indices, {rows, std::ssize(indices) / rows}, named_axis)
                             : take(x, indices, named_axis);
  }

  /// Shuffles every short axis. The pieces multiply, so larger chains get cut.
  Twin draw_scramble(const Twin& x) {
    Twin y = x;
    for (const int64_t axis : random_.permutation(x->array.rank())) {
      if (x->array.shape[axis] <= 400) y = take(y, random_.permutation(x->array.shape[axis]), axis);
    }
    return y;
  }

  Twin draw_roll(const Twin& x) {
    const Shape axes = draw_axes(x->array.rank(), random_.between(0, std::min(x->array.rank(), 3)));
    Shape shifts(axes.empty() || random_.one_in(4) ? 1 : axes.size());
    for (int64_t& shift : shifts) shift = random_.pick({random_.between(-4, 4), random_.between(-500, 500)});
    return axes.empty() ? roll(x, shifts[0]) : roll(x, shifts, axes);
  }

  Twin draw_windows(const Twin& x) {
    Shape shape = x->array.shape, window, axes;
    for (int64_t count = random_.between(1, 2); count > 0; --count) {
      const int64_t axis = draw_axis(x);
      if (shape[axis] == 0) continue;
      window.push_back(draw_factor(shape, std::min<int64_t>(shape[axis], 5)));
      axes.push_back(either_way(axis, x->array.rank()));
      shape[axis] -= window.back() - 1;
      shape.push_back(window.back());
    }
    return sliding_windows(x, window, axes);
  }

  Twin draw_pad(const Twin& x) {
    const PadMode mode = random_.pick({PadMode::constant, PadMode::constant, PadMode::edge, PadMode::reflect,
                                       PadMode::symmetric, PadMode::wrap});
    const int64_t must_keep = mode == PadMode::constant ? 0 : 1;
    Shape shape = x->array.shape;
    Widths widths(shape.size());
    for (const int64_t axis : random_.permutation(x->array.rank())) {
      int64_t kept = shape[axis];
      if (kept < must_keep || random_.one_in(3)) continue;
      for (int64_t* width : {&widths[axis].before, &widths[axis].after}) {
        const int64_t most =
            std::min(random_.one_in(5) ? 3 * kept + 20 : 3, (room(shape) - 1) * (shape[axis] + 1));
        *width =
            random_.one_in(10) ? -random_.between(0, (kept + 1 - must_keep) / 2) : random_.between(0, most);
        kept += std::min<int64_t>(*width, 0);
        shape[axis] += *width;
      }
    }
    if (mode != PadMode::constant || random_.one_in(3)) return pad(x, widths, mode);
    std::vector<Constant> values(2 * shape.size());
    for (Constant& value : values) value = random_constant(random_, x->array.dtype);
    return random_.one_in(3) ? pad_with(x, widths, values) : pad(x, widths, values[0]);
  }

  Twins draw_parts(const Twin& x, int64_t axis, int64_t extent) {
    const int64_t parts = random_.between(1, 4);
    if (random_.one_in(2)) return extent % parts == 0 ? split(x, parts, axis) : array_split(x, parts, axis);
    Shape cuts(parts - 1);
    for (int64_t& cut : cuts) cut = random_.between(0, extent);
    if (random_.one_in(3)) return split_at(x, cuts, axis);  // unsorted, so parts may overlap
    std::ranges::sort(cuts);
    cuts.push_back(extent);
    std::adjacent_difference(cuts.begin(), cuts.end(), cuts.begin());
    if (random_.one_in(2)) cuts[random_.between(0, parts - 1)] = -1;
    return split_sizes(x, cuts, axis);
  }

  Twin draw_split(const Twin& x) {
    const int64_t axis = draw_axis(x);
    siblings_ = draw_parts(x, either_way(axis, x->array.rank()), x->array.shape[axis]);
    values_.append_range(siblings_);
    return random_.pick(siblings_);
  }

  Twin draw_concatenate(const Twin& x) {
    const int64_t axis = draw_axis(x);
    const Twins inputs = draw_partners(x, axis);
    return concatenate(inputs, either_way(axis, x->array.rank()));
  }

  Twin draw_stack(const Twin& x) {
    const Twins inputs = draw_partners(x, std::nullopt);
    return stack(inputs, draw_axes(x->array.rank() + 1, 1)[0]);
  }

  Twin draw_transpose(const Twin& x) {
    const int rank = x->array.rank();
    const Shape axes = draw_axes(rank, rank);
    switch (rank < 2 ? 0 : random_.between(0, 5)) {
      case 1: return swapaxes(x, axes[0], axes[1]);
      case 2: return moveaxis(x, {axes[0], axes[1]}, draw_axes(rank, 2));
      case 3: return rot90(x, random_.between(-5, 5), axes[0], axes[1]);
      default: return transpose(x, axes);
    }
  }

  /// Merges and splits neighbouring axes, which now and then cuts across the old boundaries.
  Twin draw_reshape(const Twin& x) {
    Shape shape = x->array.shape;
    if (shape.empty()) shape.push_back(1);
    for (int64_t count = random_.between(1, 3); count > 0; --count) {
      const int64_t axis = random_.between(0, std::ssize(shape) - 1);
      if (axis > 0 && (shape.size() >= kMaxRank || random_.one_in(2))) {
        shape[axis - 1] *= shape[axis];
        shape.erase(shape.begin() + axis);
      } else {
        const int64_t factor = std::gcd(shape[axis], random_.pick<int64_t>({2, 3, 4, 5, 6, 7, 12, 16, 105}));
        shape[axis] /= factor;
        shape.insert(shape.begin() + axis + random_.between(0, 1), factor);
      }
    }
    if (x->array.size() > 0 && random_.one_in(3)) shape[random_.between(0, std::ssize(shape) - 1)] = -1;
    return reshape(x, shape);
  }

  Twin draw_unit_axes(const Twin& x) {
    Shape units;
    for (int64_t axis = 0; axis < x->array.rank(); ++axis) {
      if (x->array.shape[axis] == 1 && !random_.one_in(3)) units.push_back(either_way(axis, x->array.rank()));
    }
    if (!units.empty()) return squeeze(x, units);
    const int64_t count = random_.between(1, 2);
    return expand_dims(x, draw_axes(x->array.rank() + count, count));
  }

  Twin draw_depth(const Twin& x) {
    Shape shape = x->array.shape;
    shape.insert(shape.begin(), 3, 1);
    shape.erase(shape.begin(), shape.end() - 4);
    if (x->array.rank() > 4)
      shape[0] = reference::product({x->array.shape.begin(), x->array.shape.end() - 3});
    Twin image = x->array.rank() == 4 ? x : reshape(x, shape);
    const DepthOrder order = random_.pick({DepthOrder::dcr, DepthOrder::crd});
    const int64_t block = random_.between(2, 4);
    if (shape[1] >= block * block && random_.one_in(2)) {
      return depth_to_space(pad(image, {{0, 0}, {0, -(shape[1] % (block * block))}, {0, 0}, {0, 0}}), block,
                            order);
    }
    if (std::min(shape[2], shape[3]) < block) return image;
    return space_to_depth(pad(image, {{0, 0}, {0, 0}, {0, -(shape[2] % block)}, {0, -(shape[3] % block)}}),
                          block, order);
  }

  Twin draw_broadcast(const Twin& x) {
    Shape shape = x->array.shape;
    for (int64_t& extent : shape) {
      if (extent == 1) extent = draw_factor(shape, 20);
    }
    if (random_.one_in(2)) shape.insert(shape.begin(), draw_factor(shape, 4));
    if (x->array.rank() != 1 || x->array.shape[0] == 1) return broadcast_to(x, shape);
    shape.push_back(draw_factor(shape, 70));
    return broadcast_to(x, shape, either_way(std::ssize(shape) - 2, std::ssize(shape)));
  }

  Twin draw_tile(const Twin& x) {
    Shape grown = x->array.shape;
    Shape repeats(random_.between(1, x->array.rank() + 1));
    for (int64_t& count : repeats) {
      count = random_.one_in(60) ? 0 : draw_factor(grown, random_.pick({1, 3, 9}));
      grown.push_back(count);
    }
    random_.shuffle(repeats);
    return tile(x, repeats);
  }

  Twin draw_repeat(const Twin& x) {
    const int64_t axis = draw_axis(x);
    const int64_t most = draw_factor(x->array.shape, 5);
    Shape counts = {most};
    if (x->array.shape[axis] <= 70 && random_.one_in(3)) {
      counts.resize(x->array.shape[axis]);
      for (int64_t& count : counts) count = random_.between(0, most);
    }
    return repeat(x, counts, either_way(axis, x->array.rank()));
  }

  Twin draw_cast(const Twin& x) {
    const DType from = x->array.dtype;
    const bool castable =
        from.is_float() || (from.size() <= 4 && from != boolean && from.code() != TypeCode::opaque);
    return astype(x, castable ? random_.pick({f16, bf16, f32, f32, f64}) : from);
  }

  Twin draw_reorder(const Twin& x) { return reorder(x, random_layout(random_, x->array.shape, max_size_)); }

  Random random_;
  int64_t max_size_ = 0;
  Twins values_;
  /// The parts of the latest split, which tend to be results together.
  Twins siblings_;
};

}  // namespace

RandomChain random_chain(const Random& random, int64_t max_bytes, int max_operations) {
  return Generator(random, max_bytes).generate(max_operations);
}

}  // namespace restride::test
